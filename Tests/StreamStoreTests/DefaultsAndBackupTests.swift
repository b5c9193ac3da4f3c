import Foundation
import Stream
import Testing

@testable import StreamStore

@Suite struct StoreDefaultsAndBackupTests {
    let folder = Folder()
    let rice = Dish(id: 1, name: "Rice", minutes: 20)

    private func openWithDefaults() throws -> Store {
        try Store(.file(folder.file), entities: [Recipe.self]) { try $0.save(dal) }
    }

    @Test func defaultsLoadOnceEvenIfEverythingIsDeleted() async throws {
        #expect(try openWithDefaults().all(Recipe.self) == [dal])
        try await openWithDefaults().write { try $0.deleteAll(Recipe.self) }
        #expect(try openWithDefaults().all(Recipe.self).isEmpty)
    }

    @Test func defaultsThatFailAreTriedAgainAtTheNextOpening() throws {
        #expect(throws: Boom.self) {
            try Store(.file(folder.file), entities: [Recipe.self]) { defaults in
                try defaults.save(pho)
                throw Boom()
            }
        }
        #expect(try openWithDefaults().all(Recipe.self) == [dal])
    }

    @Test func storesThatOpenANewFileAtOnceLoadDefaultsOnce() async throws {
        let (loads, url) = (Locked(0), folder.file)
        try await withThrowingDiscardingTaskGroup { group in
            for _ in 0..<6 {
                group.addTask {
                    let recipes = try await onThread {
                        try Store(.file(url), entities: [Recipe.self], lockTimeout: .seconds(Int64.max)) { defaults in
                            loads.withLock { $0 += 1 }
                            try defaults.save(dal)
                        }.all(Recipe.self)
                    }
                    #expect(recipes == [dal])
                }
            }
        }
        #expect(loads.withLock { $0 } == 1)
    }

    @Test func aResetReplacesListedEntitiesAndLeavesTheOthers() async throws {
        try await openWithDefaults().save(pho, Recipe(id: 1, name: "Changed"))
        try await folder.open(Recipe.self, Dish.self).save(rice)
        let store = try openWithDefaults()
        try await store.resetToDefaults()
        #expect(try store.all(Recipe.self) == [dal])
        #expect(try folder.open(Dish.self).all(Dish.self) == [rice])
    }

    @Test func aFailedResetLeavesTheOldDataWhole() async throws {
        try await openWithDefaults().save(pho)
        let store = try Store(.file(folder.file), entities: [Recipe.self]) { defaults in
            try defaults.save(pie)
            throw Boom()
        }
        await #expect(throws: Boom.self) { try await store.resetToDefaults() }
        #expect(try store.all(Recipe.self) == [dal, pho])
    }

    @Test(arguments: [false, true]) func aBackupIsOneFileThatRestoresEverything(inMemory: Bool) async throws {
        let backups = Folder()
        let store = try Store(inMemory ? .inMemory : .file(folder.file), entities: [Recipe.self, Dish.self])
        try await store.backup(to: backups.file)
        try await store.save(dal, pho)
        try await store.backup(to: backups.file)
        let written = try backups.contents()
        #expect(Array(written.keys) == ["main.store"])

        try await store.save(pie)
        try await store.save(rice)
        try await store.restore(from: backups.file)
        #expect(try store.all(Recipe.self) == [dal, pho])
        #expect(try store.all(Dish.self).isEmpty)
        #expect(try backups.contents() == written)
        #expect(try backups.open(Recipe.self).all(Recipe.self) == [dal, pho])
    }

    @Test func unlistedEntitiesTravelWithABackup() async throws {
        try await folder.open(Dish.self, Recipe.self).save(rice)
        try await folder.open(Recipe.self).backup(to: folder["backup"])
        try await Store(.file(folder["other"]), entities: [Recipe.self]).restore(from: folder["backup"])
        let other = try Store(.file(folder["other"]), entities: [Dish.self])
        #expect(try other.view.fetch(Query<Dish>().filter(\.minutes == 20)) == [rice])
    }

    @Test func aBackupReplacesNothingButAnEarlierBackup() async throws {
        let store = try openWithDefaults()
        try Data(repeating: 1, count: 500).write(to: folder["letter"])
        _ = try Store(.file(folder["closed"]), entities: [Recipe.self])
        for url in [folder.file, folder["letter"], folder["closed"], folder["main.store-wal"], folder.url] {
            await expectError(.fileSystem, naming: url.lastPathComponent) { try await store.backup(to: url) }
        }
        #expect(try Data(contentsOf: folder["letter"]) == Data(repeating: 1, count: 500))
        #expect(try store.all(Recipe.self) == [dal])
    }

    @Test func aFailedRestoreLeavesTheOldDataWhole() async throws {
        let store = try folder.open(Dish.self, Recipe.self)
        try await store.save(dal, pho)
        try await store.backup(to: folder["backup"])
        try rawConnection(folder["backup"]).run("UPDATE entity_2 SET body = '{}' WHERE id = 2")
        try Data().write(to: folder["empty"])
        try await store.save(pie)
        try await store.save(rice)

        await expectError(.undecodableRow, naming: "backup", "id 2") { try await store.restore(from: folder["backup"]) }
        await expectError(.foreignFile, naming: "empty") { try await store.restore(from: folder["empty"]) }
        await expectError(.fileSystem, naming: "absent") { try await store.restore(from: folder["absent"]) }
        #expect(try store.all(Recipe.self) == [dal, pho, pie])
        #expect(try store.all(Dish.self) == [rice])
    }
}
