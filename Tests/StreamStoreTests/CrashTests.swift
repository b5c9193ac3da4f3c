import Foundation
import Testing

@testable import StreamStore

@Suite struct StoreCrashTests {
    /// The version that all rows share, provided that they are exactly the rows of one transaction.
    private func wholeVersion(in store: Store) throws -> Int {
        let parts = try store.all(Part.self)
        let first = try #require(parts.first)
        #expect(parts.map(\.id) == Array(0..<first.size))
        #expect(parts.allSatisfy { $0.version == first.version })
        #expect(try store.view.count(Query<Part>().filter(\.version == first.version)) == parts.count)
        return first.version
    }

    /// The driver's steps go: create, then write, write (and back up), reset and restore, over and over.
    @Test func aKilledWriterLeavesEveryConfirmedWriteAndNoPartialOne() async throws {
        var random = SeededGenerator(state: 9)
        for round in 0..<36 {
            let folder = Folder()
            let (step, delay) = (1 + round % 9, UInt32.random(in: 0...6000, using: &random))
            let (lines, status) = try await onThread {
                let writer = try Program("store-test-driver", ["write-until-killed", folder.file.path])
                var isKilled = false
                return writer.finish { count in
                    guard count >= step, !isKilled else { return }
                    usleep(delay)
                    isKilled = kill(writer.process.processIdentifier, SIGKILL) == 0
                }
            }
            try #require(status == SIGKILL, "\(lines)")

            let store = try Store(.file(folder.file), entities: [Part.self]) { defaults in
                #expect(lines.count == 1, "the store's creation was confirmed")
                try defaults.save(Part(id: 0, version: 0, size: 1))
            }
            // The last line is the step under way, and the one before it is the last that was confirmed.
            #expect(lines.suffix(2).contains(String(try wholeVersion(in: store))), "\(lines)")
            #expect(try rawConnection(folder.file).rows("PRAGMA integrity_check") { $0.text(0) } == ["ok"])
            if lines.count >= 4 || FileManager.default.fileExists(atPath: folder["main.store.backup"].path) {
                #expect(try wholeVersion(in: Store(.bundled(folder["main.store.backup"]), entities: [Part.self])) >= 2)
            }
        }
    }
}
