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

    /// Kills the driver some microseconds after it has announced a number of steps, and returns its announcements.
    private func kill(_ command: String, on url: URL, after steps: Int, delay: UInt32) async throws -> [String] {
        let (lines, status) = try await onThread {
            let writer = try Program("store-test-driver", [command, url.path])
            var isKilled = false
            return writer.finish { count in
                guard count >= steps, !isKilled else { return }
                usleep(delay)
                isKilled = Foundation.kill(writer.process.processIdentifier, SIGKILL) == 0
            }
        }
        try #require(status == SIGKILL, "\(lines)")
        return lines
    }

    /// The driver replaces a part, whose pieces go by cascade, then undoes and redoes that, over and over.
    @Test func aKilledCascadeUndoOrRedoIsWholeOrAbsent() async throws {
        /// Without the references, so that opening the store cannot be what keeps them.
        struct Piece: Entity {
            var id: Int
            var partID: Int?
        }
        var random = SeededGenerator(state: 4)
        for round in 0..<15 {
            let folder = Folder()
            let delay = UInt32.random(in: 0...12_000, using: &random)
            let lines = try await kill("cascade-until-killed", on: folder.file, after: 2 + round % 3, delay: delay)
            let store = try folder.open(Part.self, Piece.self)
            let parts = try store.all(Part.self).map(\.id)
            try #require(parts.count == 1 && lines.suffix(2).contains(String(parts[0])), "\(parts) \(lines)")
            #expect(try store.all(Piece.self).map(\.id) == (0..<100).map { parts[0] * 100 + $0 })
        }
    }

    /// The driver's steps go: create, then write, write (and back up), reset and restore, over and over.
    @Test func aKilledWriterLeavesEveryConfirmedWriteAndNoPartialOne() async throws {
        var random = SeededGenerator(state: 9)
        for round in 0..<36 {
            let folder = Folder()
            let (step, delay) = (1 + round % 9, UInt32.random(in: 0...6000, using: &random))
            let lines = try await kill("write-until-killed", on: folder.file, after: step, delay: delay)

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
