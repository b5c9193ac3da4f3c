import Foundation
import StreamStore
import Testing

@Suite struct StoreLocationTests {
    let folder = Folder()
    let bundle = Folder()

    @Test func memoryIsIsolatedPerStore() async throws {
        let stores = try (0..<2).map { _ in try Store(.inMemory, entities: [Recipe.self]) { try $0.save(dal) } }
        try await stores[0].save(pho)
        #expect(try stores.map { try $0.all(Recipe.self) } == [[dal, pho], [dal]])
    }

    @Test func aFileMayHaveAnyNameInAFolderThatIsYetToBeMade() async throws {
        let url = folder["a b/ü%41?mode=ro#/file:x.store"]
        try await Store(.file(url), entities: [Recipe.self]).save(dal)
        #expect(FileManager.default.fileExists(atPath: url.path))
        #expect(try Store(.bundled(url), entities: [Recipe.self]).all(Recipe.self) == [dal])
    }

    @Test func aReleasedStoreLeavesOneFile() async throws {
        do {
            let store = try folder.open(Recipe.self)
            try await store.save(dal)
            #expect(try store.all(Recipe.self) == [dal])
        }
        #expect(try Array(folder.contents().keys) == ["main.store"])
    }

    @Test func changesToABundledFileLastAsLongAsTheStore() async throws {
        try await bundle.open(Recipe.self).save(dal)
        let original = try bundle.contents()
        let store = try Store(.bundled(bundle.file), entities: [Recipe.self])
        try await store.save(pho)
        #expect(try store.all(Recipe.self) == [dal, pho])
        #expect(try Store(.bundled(bundle.file), entities: [Recipe.self]).all(Recipe.self) == [dal])
        try await store.resetToDefaults()
        #expect(try store.all(Recipe.self) == [dal])
        #expect(try bundle.contents() == original)
    }

    @Test func aCopyPersistsAndIsMadeOnce() async throws {
        try await bundle.open(Recipe.self).save(dal)
        let location = StoreLocation.copy(of: bundle.file, at: folder.file)
        try await Store(location, entities: [Recipe.self]).save(pho)
        try await bundle.open(Recipe.self).save(pie)
        let store = try Store(location, entities: [Recipe.self])
        #expect(try store.all(Recipe.self) == [dal, pho])
        try await store.resetToDefaults()
        #expect(try store.all(Recipe.self) == [dal, pie])
    }

    @Test func aDefaultsClosureServesOnlyResetsOfABundledStore() async throws {
        try await bundle.open(Recipe.self).save(dal)
        let store = try Store(.bundled(bundle.file), entities: [Recipe.self]) { try $0.save(pie) }
        #expect(try store.all(Recipe.self) == [dal])
        try await store.resetToDefaults()
        #expect(try store.all(Recipe.self) == [pie])
    }

    @Test func aMissingBundledFileLeavesNoCopy() async throws {
        await expectError(.fileSystem, naming: bundle.file.path, "does not exist") {
            try Store(.copy(of: bundle.file, at: folder.file), entities: [Recipe.self])
        }
        #expect(try folder.contents().isEmpty)
    }

    @Test(arguments: [["", "-wal", "-shm"], ["", "-wal"]])
    func aBundledLogLosesNothing(suffixes: [String]) async throws {
        // While the source is open, all its rows are still in the log.
        let source = try folder.open(Part.self)
        try await source.save(Part(id: 1, version: 1, size: 2), Part(id: 2, version: 1, size: 2))
        for suffix in suffixes {
            try FileManager.default.copyItem(at: folder["main.store" + suffix], to: bundle["main.store" + suffix])
        }
        let (parts, original) = (try source.all(Part.self), try bundle.contents())
        try FileManager.default.createSymbolicLink(at: folder["link"], withDestinationURL: bundle.file)

        for location in [.bundled(bundle.file), .bundled(folder["link"]), .copy(of: bundle.file, at: folder["copy"])]
            as [StoreLocation]
        {
            #expect(try Store(location, entities: [Part.self]).all(Part.self) == parts)
        }
        for name in original.keys { chmod(bundle[name].path, 0o444) }
        chmod(bundle.url.path, 0o555)
        #expect(try await Program.drive("count-bundled-unprivileged", bundle.file) == ["2"])
        #expect(try bundle.contents() == original)
    }

    @Test func aStoreThatIsOpenCanServeAsABundledFile() async throws {
        let source = try folder.open(Recipe.self)
        try await source.save(dal)
        #expect(try Store(.bundled(folder.file), entities: [Recipe.self]).all(Recipe.self) == [dal])
        try await source.save(pho)
        #expect(try source.all(Recipe.self) == [dal, pho])
    }
}
