import Foundation
import Testing

@testable import StreamStore

@Suite struct StoreUniqueFieldTests {
    struct User: Entity {
        var id: Int
        var email: String?

        static var fields: [Field<User>] { [Field("email", \.email, unique: true)] }
    }

    /// The same entity, in a program that does not mind duplicates.
    struct LaxUser: Entity {
        static var entityName: String { "User" }
        var id: Int
        var email: String?
    }

    let folder = Folder()

    /// A few rows among many are checked in another way than many rows are.
    @Test(arguments: [0, 200]) func aClashFailsTheWholeWriteAndNamesBoth(others: Int) async throws {
        let store = try Store(.inMemory, entities: [User.self]) { defaults in
            for id in 0..<others { try defaults.save(User(id: 100 + id, email: "\(id)")) }
        }
        try await store.save(User(id: 1, email: "caf\u{E9}"), User(id: 2), User(id: 3), User(id: 4, email: "Café"))
        let before = try store.all(User.self)
        await expectError(.duplicateValue, naming: "\"email\" of User", "ids 1 and 7") {
            try await store.save(User(id: 6, email: "new"), User(id: 7, email: "cafe\u{301}"))
        }
        #expect(try store.all(User.self) == before)
        try await store.save(User(id: 1, email: "Café"), User(id: 4, email: "café"))
        #expect(try store.view.fetch(Query<User>().filter(\.email == "café")).map(\.id) == [4])
    }

    @Test func anUndoOrARedoThatWouldClashIsAConflict() async throws {
        let store = try Store(.inMemory, entities: [User.self]) { try $0.save(User(id: 1, email: "a")) }
        try await store.write(undoName: "Change") { try $0.save(User(id: 1, email: "b")) }
        try await store.save(User(id: 2, email: "a"))
        await expectError(.undoConflict, naming: "\"email\" of User", "ids 1 and 2") { try await store.undo() }
        try await store.write(undoName: "Add") { try $0.save(User(id: 3, email: "c")) }
        try await store.undo()
        try await store.save(User(id: 4, email: "c"))
        await expectError(.undoConflict, naming: "redo", "ids 3 and 4") { try await store.redo() }
        #expect(try store.all(User.self).map(\.email) == ["b", "a", "c"])
    }

    @Test func defaultsBundledFilesAndBackupsAreChecked() async throws {
        let lax = try Store(.inMemory, entities: [LaxUser.self])
        try await lax.save(LaxUser(id: 1, email: "a"), LaxUser(id: 2, email: "a"))
        try await lax.backup(to: folder["backup"])
        let store = try Store(.inMemory, entities: [User.self]) { try $0.save(User(id: 9)) }
        await expectError(.duplicateValue, naming: "ids 1 and 2") { try await store.restore(from: folder["backup"]) }
        #expect(try store.all(User.self) == [User(id: 9)])
        await expectError(.duplicateValue) { try Store(.bundled(folder["backup"]), entities: [User.self]) }
        await expectError(.duplicateValue) {
            try Store(.inMemory, entities: [User.self]) { for id in 1...2 { try $0.save(User(id: id, email: "a")) } }
        }
    }

    @Test(arguments: [0, 2]) func aFileWithDuplicatesIsLeftAsItWasUntilAMigrationRepairsIt(pending: Int) async throws {
        try await folder.open(LaxUser.self).save(LaxUser(id: 1, email: "a"), LaxUser(id: 2, email: "a"))
        let before = try folder.contents()
        let migrations = (0..<pending).map { number in Migration("\(number)") { try $0.save(User(id: 10 + number)) } }
        await expectError(.duplicateValue, naming: folder.file.path, "\"email\" of User", "ids 1 and 2") {
            try folder.open(User.self, migrations: migrations)
        }
        #expect(try folder.contents() == before)
        let repair = Migration("repair") { try $0.delete(User.self, id: 2) }
        #expect(try folder.open(User.self, migrations: migrations + [repair]).all(User.self).count == 1 + pending)
        #expect(try rawConnection(folder.file).integer("PRAGMA user_version") == 1)
    }

    @Test(arguments: 0..<4 as Range<UInt64>) func aWriteCommitsExactlyWhenNoValuesClash(seed: UInt64) async throws {
        var random = SeededGenerator(state: seed)
        var model = Dictionary(uniqueKeysWithValues: (0..<40).map { ($0, User(id: $0, email: "\($0)")) })
        let store = try Store(.inMemory, entities: [User.self]) { [model] in
            for user in model.values { try $0.save(user) }
        }
        for _ in 0..<150 {
            let changes = (0...Int.random(in: 0..<4, using: &random)).map { _ in
                (id: Int.random(in: 0..<45, using: &random), value: Int.random(in: -30..<90, using: &random))
            }
            let users = changes.map {
                ($0.id, $0.value < -15 ? nil : User(id: $0.id, email: $0.value < 0 ? nil : "\($0.value)"))
            }
            var next = model
            for (id, user) in users { next[id] = user }
            let emails = next.values.compactMap(\.email)
            if Set(emails).count == emails.count { model = next }
            _ = try? await store.write { transaction in
                for (id, user) in users {
                    if let user { try transaction.save(user) } else { try transaction.delete(User.self, id: id) }
                }
            }
            try #require(try store.all(User.self) == model.values.sorted { $0.id < $1.id })
        }
    }
}
