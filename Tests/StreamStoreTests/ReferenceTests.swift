import Foundation
import Testing

@testable import StreamStore

@Suite struct StoreReferenceTests {
    /// A program that knows nothing of the references.
    private struct LooseJar: Entity {
        static var entityName: String { "Jar" }
        var id: Int
        var shelfID: String
    }

    let folder = Folder()
    let store: Store

    init() throws {
        store = try Kitchen.open(.file(folder.file))
    }

    @Test func aDeleteCascadesDownAChainClearsKeysAndReachesLiveQueries() async throws {
        let jars = Watcher(store.countPublisher(for: Query<Jar>()))
        let notes = Watcher(store.publisher(for: Query<Note>().filter(\.jarID == nil)))
        try await store.write { try $0.delete(Shelf.self, id: "top") }
        #expect(try store.all(Jar.self).map(\.id) == [3])
        try await jars.expect([3, 1])
        try await notes.expect([[], [Note(id: 1)]])
    }

    @Test func aMissingParentOrARefusalNamesTheEntityTheIDAndTheReference() async throws {
        try await store.save(Loan(id: 7, jarID: 2))
        let before = try Kitchen.Contents(store.view)
        await expectError(.brokenReference, naming: "\"shelf\" of Jar with id 9", "Shelf with id \"none\", which does")
        {
            try await store.save(Jar(id: 9, shelfID: "none"))
        }
        await expectError(.brokenReference, naming: "\"lent jar\" of Loan with id 7", "id 2, which would be deleted") {
            try await store.write { try $0.delete(Shelf.self, id: "top") }
        }
        #expect(try Kitchen.Contents(store.view) == before)
    }

    @Test func orderInsideAWriteDoesNotMatter() async throws {
        try await store.save(Loan(id: 7, jarID: 3))
        try await store.write { transaction in
            try transaction.delete(Jar.self, id: 3)
            try transaction.delete(Loan.self, id: 7)
            try transaction.delete(Shelf.self, id: "top")
            try transaction.save(Jar(id: 1, shelfID: "new"))
            try transaction.save(Shelf(id: "new"))
        }
        #expect(try store.all(Jar.self).map(\.shelfID) == ["new", "low"])
    }

    @Test func savingAParentAgainKeepsItsChildren() async throws {
        let before = try Kitchen.Contents(store.view)
        try await store.save(Shelf(id: "top"))
        try await store.write { try $0.convert(Shelf.self) { $0 } }
        #expect(try Kitchen.Contents(store.view) == before)
    }

    /// Deeper than SQLite's own cascades go.
    @Test func aLongCycleGoesWhole() async throws {
        try await store.write {
            for id in 10..<1510 { try $0.save(Jar(id: id, shelfID: "low", outerID: id == 10 ? 1509 : id - 1)) }
        }
        try await store.write { try $0.delete(Query<Jar>().filter(\.outerID == 700)) }
        #expect(try store.all(Jar.self).map(\.id) == [1, 2, 3])
    }

    @Test func aKeyMatchesAnIDOfAnyType() async throws {
        struct Seat: Entity {
            struct Place: Codable, Hashable {
                var row: Int
                var block: String
            }
            var id: Place
        }
        struct Booking: Entity {
            var id: Int
            var place: Seat.Place
            static var references: [Reference<Booking>] {
                [Reference("seat", \.place, to: Seat.self, onDelete: .cascade)]
            }
        }
        let store = try Store(.inMemory, entities: [Seat.self, Booking.self])
        let booking = Booking(id: 1, place: Seat.Place(row: 1, block: "e\u{301}"))
        await expectError(.brokenReference, naming: "\"row\":1") { try await store.save(booking) }
        try await store.save(Seat(id: Seat.Place(row: 1, block: "\u{E9}")))
        try await store.save(booking)
        try await store.write { try $0.deleteAll(Seat.self) }
        #expect(try store.all(Booking.self).isEmpty)
    }

    @Test(arguments: [false, true]) func danglingRowsFailTheOpeningUntilAMigrationRepairsThem(byDeleting: Bool)
        async throws
    {
        let loose = try folder.open(Shelf.self, LooseJar.self)
        try await loose.write {
            if byDeleting { try $0.delete(Shelf.self, id: "top") } else { try $0.save(LooseJar(id: 1, shelfID: "x")) }
        }
        await expectError(.brokenReference, naming: "main.store", "\"shelf\" of Jar with id 1", "migration") {
            try folder.open(Shelf.self, Jar.self)
        }
        #expect(try loose.all(LooseJar.self).count == 3)
        let repair = Migration("shelve the strays") { try $0.save(Jar(id: 1, shelfID: "low")) }
        let repaired = try folder.open(Shelf.self, Jar.self, migrations: [repair])
        #expect(try repaired.view.count(Query<Jar>().filter(\.shelfID == "low")) == 3)
    }

    @Test func aCascadeFindsWhatAnotherProgramSaved() async throws {
        try await folder.open(LooseJar.self).save(LooseJar(id: 4, shelfID: "top"))
        try await store.write { try $0.delete(Shelf.self, id: "top") }
        #expect(try store.all(Jar.self).map(\.id) == [3])
    }

    @Test func defaultsAndBackupsAreCheckedAndNeverCascade() async throws {
        await expectError(.brokenReference, naming: "Loan with id 1") {
            try Store(.inMemory, entities: Kitchen.entities) { try $0.save(Loan(id: 1, jarID: 1)) }
        }
        let before = try Kitchen.Contents(store.view)
        let loose = try Store(.inMemory, entities: [LooseJar.self]) { try $0.save(LooseJar(id: 1, shelfID: "top")) }
        try await loose.backup(to: folder["loose"])
        await expectError(.brokenReference, naming: "Jar with id 1") { try await store.restore(from: folder["loose"]) }
        try await store.save(Loan(id: 1, jarID: 1))
        try await store.backup(to: folder["whole"])
        try await store.resetToDefaults()
        #expect(try Kitchen.Contents(store.view) == before)
        try await store.restore(from: folder["whole"])
        #expect(try store.view.count(Query<Loan>().filter(\.jarID == 1)) == 1)
    }

    @Test func mistakesInReferencesAreErrors() async {
        struct Fixed: Entity {
            var id: Int
            let next: Int?
            static var references: [Reference<Fixed>] { [Reference("next", \.next, to: Fixed.self, onDelete: .clear)] }
        }
        struct Twice: Entity {
            var id: Int
            static var references: [Reference<Twice>] {
                Array(repeating: Reference("self", \.id, to: Twice.self, onDelete: .refuse), count: 2)
            }
        }
        await expectError(.misuse, naming: "\"next\"", "optional var") { try folder.open(Fixed.self) }
        await expectError(.misuse, naming: "two references") { try folder.open(Twice.self) }
        await expectError(.misuse, naming: "\"shelf\"", "Shelf, which is not") { try folder.open(Jar.self) }
    }
}
