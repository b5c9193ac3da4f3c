import Foundation
import Testing

@testable import StreamStore

/// The fixtures must never be made again. One was written by the code of release 7d8bead, the other by earlier code.
@Suite struct StoreFormatTests {
    struct Specimen: Entity {
        var id: Int
        var text: String
        var date: Date
        var large: UInt64
        var bytes: Data
        var isEven: Bool
        var note: String?

        static var fields: [Field<Specimen>] {
            [
                Field("text", \.text, indexed: true), Field("date", \.date), Field("large", \.large),
                Field("bytes", \.bytes), Field("isEven", \.isEven), Field("note", \.note),
            ]
        }
    }

    struct Label: Entity {
        var id: String
    }

    struct Token: Entity {
        var id: UUID
    }

    struct Seat: Entity {
        struct Place: Codable, Hashable {
            var row: Int
            var block: String
        }
        var id: Place
    }

    let folder = Folder()
    let fixtures = URL(filePath: #filePath).deletingLastPathComponent().appending(path: "Fixtures")
    let entities: [any Entity.Type] = [Specimen.self, Label.self, Token.self, Seat.self]
    let migrations = [Migration("first") { _ in throw Boom() }]
    let specimens = [
        Specimen(
            id: .min, text: "cafe\u{301}\0😀", date: Date(timeIntervalSinceReferenceDate: 0.1), large: .max,
            bytes: Data([0, 255]), isEven: true, note: "a/b"),
        Specimen(
            id: 7, text: "", date: Date(timeIntervalSinceReferenceDate: -1e9), large: 1, bytes: Data(), isEven: false),
    ]
    let label = Label(id: "cafe\u{301}")
    let token = Token(id: UUID(uuid: (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)))
    let seat = Seat(id: Seat.Place(row: 3, block: "A/1"))

    @Test(arguments: ["version1.store", "version1-7d8bead.store"], [false, true])
    func version1Opens(fixture: String, asBundled: Bool) async throws {
        try FileManager.default.copyItem(at: fixtures.appending(path: fixture), to: folder.file)
        let location: StoreLocation = asBundled ? .bundled(folder.file) : .file(folder.file)
        let store = try Store(location, entities: entities, migrations: migrations) { _ in throw Boom() }

        #expect(try store.all(Specimen.self) == specimens)
        for specimen in specimens {
            let query = Query<Specimen>()
                .filter(\.text == specimen.text).filter(\.date == specimen.date).filter(\.large == specimen.large)
                .filter(\.bytes == specimen.bytes).filter(\.isEven == specimen.isEven).filter(\.note == specimen.note)
            #expect(try store.view.fetch(query) == [specimen])
        }
        #expect(try store.view.fetch(Label.self, id: label.id) == label)
        #expect(try store.view.fetch(Token.self, id: token.id) == token)
        #expect(try store.view.fetch(Seat.self, id: seat.id) == seat)
        try await store.save(specimens[0])
        #expect(try store.all(Specimen.self) == specimens)
    }

    @Test func aReleasedStoreTakesReferencesAndUndoInTheSameFormat() async throws {
        try FileManager.default.copyItem(at: fixtures.appending(path: "version1-7d8bead.store"), to: folder.file)
        let store = try Store(.file(folder.file), entities: Kitchen.entities, migrations: migrations)
        try await store.write(undoName: "Delete") { try $0.delete(Shelf.self, id: "top") }
        #expect(try store.all(Jar.self).map(\.id) == [1, 3, 5])
        try await store.undo()
        #expect(try store.all(Jar.self) == (0..<6).map { Jar(id: $0, shelfID: $0 % 2 == 0 ? "top" : "low") })
        #expect(try rawConnection(folder.file).integer("PRAGMA user_version") == 1)
        #expect(try store.database.write { try $0.connection.integer("PRAGMA fullfsync") }.value == 1)
    }

    @Test func aNewFileHasTheDocumentedLayout() async throws {
        try await folder.open(Label.self).save(label)
        let connection = try rawConnection(folder.file)
        #expect(try connection.integer("PRAGMA application_id") == 0x5374_726D)
        #expect(try connection.integer("PRAGMA user_version") == 1)
        #expect(try connection.integer("SELECT number FROM entities WHERE name = 'Label'") == 1)
        let rows = try connection.rows("SELECT id, body FROM entity_1") { [$0.data(0), $0.data(1)] }
        #expect(rows == [[Data("caf\u{E9}".utf8), Data("{\"id\":\"cafe\u{301}\"}".utf8)]])
    }
}
