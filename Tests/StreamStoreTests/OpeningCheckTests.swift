import Foundation
import Stream
import Testing

@testable import StreamStore

/// Changes to a type that would give wrong results are mended, or refused, as the store opens.
@Suite struct StoreOpeningCheckTests {
    struct Meal: Entity {
        var id: Int
        var name: String
    }

    struct Stamp: Entity {
        var id: Int
        var made: Int
        var changed: Int

        static var fields: [Field<Stamp>] { [Field("time", \.made)] }
    }

    let folder = Folder()

    @Test func aRenamedTypeIsRefusedUntilItStatesItsOldName() async throws {
        struct Named: Entity {
            static var entityName: String { "Recipe" }
            var id: Int
            var name: String
        }
        try await folder.open(Recipe.self).save(dal)
        try await folder.open(Recipe.self).backup(to: folder["backup"])
        let remedy = #"entityName: String { "Recipe" }"#
        await expectError(.misuse, naming: "Meal", remedy) { try folder.open(Meal.self) }
        await expectError(.misuse, naming: remedy) { try Store(.bundled(folder["backup"]), entities: [Meal.self]) }
        await expectError(.misuse, naming: remedy) {
            try await Store(.inMemory, entities: [Meal.self]).restore(from: folder["backup"])
        }
        #expect(try folder.open(Named.self).all(Named.self).map(\.name) == ["Dal"])
    }

    @Test func aRenamedTypeIsRefusedWhateverElseHasChanged() async throws {
        struct Retyped: Entity {
            var id: String
            var name: [String]
        }
        try await folder.open(Recipe.self).save(dal)
        await expectError(.misuse, naming: "Dish", "entityName") { try folder.open(Dish.self) }
        await expectError(.misuse, naming: "Retyped", "entityName") { try folder.open(Retyped.self) }
    }

    @Test func migrationsNeitherHideARenameNorAreSpentOnIt() async throws {
        try await folder.open(Recipe.self).save(dal)
        func adding(_ entity: some Entity) -> [Migration] { [Migration("add") { try $0.save(entity) }] }
        await expectError(.misuse, naming: "entityName") {
            try folder.open(Meal.self, migrations: adding(Meal(id: 2, name: "Pho")))
        }
        let pho = Recipe(id: 2, name: "Pho")
        #expect(try folder.open(Recipe.self, migrations: adding(pho)).all(Recipe.self) == [dal, pho])
    }

    @Test func aFieldThatIsNoLongerOptionalIsCheckedInEveryRow() async throws {
        struct Loose: Entity {
            static var entityName: String { "Task" }
            var id: Int
            var rank: Int?
            static var fields: [Field<Loose>] { [Field("rank", \.rank)] }
        }
        struct Strict: Entity {
            static var entityName: String { "Task" }
            var id: Int
            var rank: Int
            static var fields: [Field<Strict>] { [Field("rank", \.rank)] }
        }
        try await folder.open(Loose.self).write { transaction in
            for id in 0..<100 { try transaction.save(Loose(id: id, rank: id == 50 ? nil : 1)) }
        }
        await expectError(.undecodableRow, naming: #"addProperty("rank""#) { try folder.open(Strict.self) }
        let ranking = Migration("rank") { try $0.addProperty("rank", to: Strict.self, value: 0) }
        let store = try folder.open(Strict.self, migrations: [ranking])
        #expect(try store.view.fetch(Query<Strict>().filter(\.rank < 1)).map(\.id) == [50])
    }

    @Test func aPropertyThatOnlyRowsOutsideTheSampleLackFailsEachReadOfThem() async throws {
        struct Loose: Entity {
            static var entityName: String { "Task" }
            var id: Int
            var rank: Int?
        }
        struct Strict: Entity {
            static var entityName: String { "Task" }
            var id: Int
            var rank: Int
        }
        try await folder.open(Loose.self).write { transaction in
            for id in 0..<100 { try transaction.save(Loose(id: id, rank: id == 50 ? nil : 1)) }
        }
        let (store, remedy) = (try folder.open(Strict.self), #"addProperty("rank""#)
        await expectError(.undecodableRow, naming: remedy) { try store.all(Strict.self) }
        await expectError(.undecodableRow, naming: remedy) { try store.view.fetch(Strict.self, id: 50) }
        await expectError(.undecodableRow, naming: remedy) {
            try await store.publisher(for: Query<Strict>()).firstValue()
        }
        await expectError(.undecodableRow, naming: remedy) {
            try await store.publisher(appending: Strict.self, after: 0).allValues()
        }
        await expectError(.undecodableRow, naming: remedy) {
            try await store.write { try $0.convert(Strict.self) { $0 } }
        }
        #expect(try store.view.count(Query<Strict>()) == 100)
    }

    @Test func aTypeThatIsReallyNewOpens() async throws {
        try await folder.open(Recipe.self).save(dal)
        #expect(try folder.open(Stamp.self).all(Stamp.self).isEmpty)
        #expect(try folder.open(Recipe.self, Meal.self).all(Meal.self).isEmpty)
        let dropping = Migration("no more recipes") { try $0.deleteAll(Recipe.self) }
        #expect(try folder.open(Meal.self, migrations: [dropping]).all(Meal.self).isEmpty)
    }

    @Test func aTypeThatWasListedFromTheStartIsNotNew() async throws {
        try await folder.open(Recipe.self, Meal.self).save(dal)
        #expect(try folder.open(Meal.self).all(Meal.self).isEmpty)
    }

    @Test func aNewPropertyWithoutAMigrationFailsTheOpening() async throws {
        struct Recipe: Entity {
            var id: Int
            var name: String
            var isPinned = false
        }
        try await folder.open(StreamStoreTests.Recipe.self).save(dal)
        await expectError(.undecodableRow, naming: #"addProperty("isPinned", to: Recipe.self"#) {
            try folder.open(Recipe.self)
        }
    }

    @Test func aComputedFieldThatChangesInOneRowOfAThousandIsFilledAgain() async throws {
        struct Item: Entity {
            static let bound = Locked(1000)
            var id: Int
            var isSpecial: Bool { id == Self.bound.withLock { $0 } }
            static var fields: [Field<Item>] { [Field("special", \.isSpecial, indexed: true)] }
        }
        try await folder.open(Item.self).write { for id in 0..<1000 { try $0.save(Item(id: id)) } }
        Item.bound.exchange(500)
        #expect(try folder.open(Item.self).view.fetch(Query<Item>().filter(\.isSpecial == true)) == [Item(id: 500)])
    }

    @Test func aFieldThatMovesToAnotherPropertyIsFilledAgain() async throws {
        struct Stamp: Entity {
            var id: Int
            var made: Int
            var changed: Int
            static var fields: [Field<Stamp>] { [Field("time", \.changed)] }
        }
        try await folder.open(Self.Stamp.self).write { transaction in
            for id in 0..<100 { try transaction.save(Self.Stamp(id: id, made: 1, changed: id == 50 ? 2 : 1)) }
        }
        #expect(try folder.open(Stamp.self).view.fetch(Query<Stamp>().filter(\.changed == 2)).map(\.id) == [50])
    }

    @Test func aStoreWithStoredFieldsAloneReadsOnlyASample() async throws {
        struct Counted: Entity {
            static let decodings = Locked(0)
            let id: Int
            static var fields: [Field<Counted>] { [Field("number", \.id)] }

            init(id: Int) { self.id = id }

            init(from decoder: any Decoder) throws {
                Self.decodings.withLock { $0 += 1 }
                id = try decoder.container(keyedBy: CodingKeys.self).decode(Int.self, forKey: .id)
            }
        }
        func decodingsOfOpening() throws -> Int {
            Counted.decodings.exchange(0)
            _ = try folder.open(Counted.self)
            return Counted.decodings.withLock { $0 }
        }
        try await folder.open(Counted.self).write { for id in 0..<100 { try $0.save(Counted(id: id)) } }
        #expect(try decodingsOfOpening() == 16)
        // As in a file that has yet to record its fields' sources.
        try rawConnection(folder.file).run("DROP TABLE sources")
        #expect(try [decodingsOfOpening(), decodingsOfOpening()] == [100, 16])
    }

    @Test func anIDWithASetInItIsRefused() async throws {
        struct Pairing: Entity {
            var id: Set<Int>
        }
        await expectError(.unstorableValue, naming: "sorted array") {
            try await folder.open(Pairing.self).save(Pairing(id: Set(0..<9)))
        }
    }
}
