import Foundation
import StreamStore
import Testing

/// Each namespace is one release's idea of a meal.
private enum First {
    struct Meal: Entity {
        var id: Int
        var minutes: Int
    }
}

private enum Extended {
    struct Meal: Entity {
        var id: Int
        var minutes: Int
        var note: String?
        static var fields: [Field<Meal>] { [Field("time", \.minutes, indexed: true), Field("note", \.note)] }
    }
}

private enum Second {
    struct Meal: Entity {
        var id: Int
        var seconds: Int
        static var fields: [Field<Meal>] { [Field("time", \.seconds, indexed: true)] }
    }
}

private struct Supper: Entity {
    var id: String
    var seconds: Int
}

@Suite struct StoreEvolutionTests {
    let folder = Folder()
    let toSeconds = Migration("seconds") { transaction in
        try transaction.convert(First.Meal.self) { Second.Meal(id: $0.id, seconds: $0.minutes * 60) }
    }
    let toSuppers = Migration("suppers") { transaction in
        try transaction.convert(Second.Meal.self) { Supper(id: "s\($0.id)", seconds: $0.seconds) }
    }

    init() async throws {
        try await folder.open(First.Meal.self).save(First.Meal(id: 1, minutes: 10), First.Meal(id: 2, minutes: 50))
    }

    @Test func anOptionalPropertyAndANewFieldNeedNothing() throws {
        let query = Query<Extended.Meal>().filter(\.minutes > 30 && \.note == nil)
        #expect(try folder.open(Extended.Meal.self).view.fetch(query) == [Extended.Meal(id: 2, minutes: 50)])
    }

    @Test func aFieldIsNeverStaleAfterAnOlderProgramWrites() async throws {
        let (old, new) = (try folder.open(First.Meal.self), try folder.open(Extended.Meal.self))
        let slow = Query<Extended.Meal>().filter(\.minutes > 30)
        try await old.save(First.Meal(id: 1, minutes: 90))
        await expectError(.other, naming: "\"time\"", "open the store again") { try new.view.count(slow) }
        #expect(try folder.open(Extended.Meal.self).view.count(slow) == 2)
        try await old.save(First.Meal(id: 3, minutes: 90))
        try await new.save(Extended.Meal(id: 4, minutes: 90))
        #expect(try new.view.count(slow) == 4)
    }

    @Test func aFieldThatChangesMeaningIsFilledAgain() throws {
        struct Meal: Entity {
            var id: Int
            var minutes: Int
            var seconds: Int { minutes * 60 }
            static var fields: [Field<Meal>] { [Field("time", \.seconds)] }
        }
        _ = try folder.open(Extended.Meal.self)
        #expect(try folder.open(Meal.self).view.fetch(Query<Meal>().filter(\.seconds == 600)).map(\.id) == [1])
    }

    @Test func aNewFieldOverRowsThatDoNotDecodeFailsTheOpeningAndLosesNothing() async throws {
        await expectError(.undecodableRow, naming: "Meal with id 1", "seconds") { try folder.open(Second.Meal.self) }
        #expect(try folder.open(First.Meal.self).all(First.Meal.self).map(\.minutes) == [10, 50])
    }

    @Test func migrationsRunInOrderAndOnce() async throws {
        try await folder.open(Recipe.self).save(dal)
        for _ in 0..<2 {
            let store = try folder.open(Supper.self, Second.Meal.self, Recipe.self, migrations: [toSeconds, toSuppers])
            #expect(try store.all(Supper.self) == [Supper(id: "s1", seconds: 600), Supper(id: "s2", seconds: 3000)])
            #expect(try store.all(Second.Meal.self).isEmpty)
            #expect(try store.all(Recipe.self) == [dal])
        }
    }

    @Test func aMigrationMaySaveOverOldRowsAndQueryEitherShape() throws {
        let migration = Migration("by hand") { transaction in
            for meal in try transaction.fetch(Query<Extended.Meal>().filter(\.minutes > 0)) {
                try transaction.save(Second.Meal(id: meal.id, seconds: meal.minutes * 60))
            }
            try transaction.delete(Query<Second.Meal>().filter(\.seconds == 600))
            try transaction.save(Second.Meal(id: 3, seconds: 3000))
        }
        let store = try folder.open(Second.Meal.self, migrations: [migration])
        #expect(try store.view.fetch(Query<Second.Meal>().filter(\.seconds >= 600)).map(\.id) == [2, 3])
    }

    @Test func aFailedMigrationChangesNothingAndKeepsTheOnesBeforeIt() async throws {
        let failing = Migration("suppers") { transaction in
            try transaction.deleteAll(Second.Meal.self)
            throw Boom()
        }
        await expectError(.migrationFailed, naming: "main.store", "\"suppers\"", "Boom") {
            try folder.open(Supper.self, migrations: [toSeconds, failing])
        }
        let store = try folder.open(Second.Meal.self, migrations: [toSeconds])
        #expect(try store.all(Second.Meal.self).map(\.seconds) == [600, 3000])
    }

    @Test func aConversionThatMergesIDsFailsEvenIfCaught() async throws {
        let merging = Migration("merge") { try? $0.convert(First.Meal.self) { Supper(id: "x", seconds: $0.minutes) } }
        await expectError(.misuse, naming: "same id") { try folder.open(Supper.self, migrations: [merging]) }
        #expect(try folder.open(First.Meal.self).all(First.Meal.self).count == 2)
    }

    @Test func aNewStoreSkipsItsMigrations() throws {
        for _ in 0..<2 {
            let store = try Store(.file(folder["new"]), entities: [Second.Meal.self], migrations: [toSeconds]) {
                try $0.save(Second.Meal(id: 1, seconds: 5))
            }
            #expect(try store.all(Second.Meal.self).map(\.seconds) == [5])
        }
    }

    @Test func aProgramWithOtherMigrationsIsRefused() async throws {
        let old = try folder.open(First.Meal.self)
        _ = try folder.open(Supper.self, migrations: [toSeconds, toSuppers])
        await expectError(.newerFile, naming: "\"seconds\"") { try await old.save(First.Meal(id: 1, minutes: 1)) }
        await expectError(.newerFile, naming: "\"suppers\"") { try folder.open(Supper.self, migrations: [toSeconds]) }
        await expectError(.misuse, naming: "\"seconds\"") { try folder.open(migrations: [toSuppers, toSeconds]) }
        await expectError(.misuse, naming: "two migrations") { try folder.open(migrations: [toSeconds, toSeconds]) }
    }

    @Test func oldBackupsAndBundledFilesAreMigratedOnTheWayIn() async throws {
        try await folder.open(First.Meal.self).backup(to: folder["backup"])
        let original = try Data(contentsOf: folder["backup"])
        let restored = try Store(.file(folder["new"]), entities: [Second.Meal.self], migrations: [toSeconds])
        try await restored.restore(from: folder["backup"])
        let bundled = try Store(.bundled(folder["backup"]), entities: [Second.Meal.self], migrations: [toSeconds])
        for store in [restored, bundled] {
            #expect(try store.view.fetch(Query<Second.Meal>().filter(\.seconds == 600)).map(\.id) == [1])
        }
        #expect(try Data(contentsOf: folder["backup"]) == original)
    }
}
