import Foundation
import Stream

/// What the shipper keeps between runs: how far it has got, and the lines that the server refused.
struct Ledger {
    struct Failure: Error, CustomStringConvertible {
        let description: String
    }

    let folder: URL
    private var positionFile: URL { folder.appendingPathComponent("position.json") }
    private var rejectedFile: URL { folder.appendingPathComponent("rejected.log") }

    init(folder: URL) throws {
        self.folder = folder
        try naming(folder) { try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true) }
    }

    func savedPosition() throws -> FileTailPublisher.Position? {
        guard FileManager.default.fileExists(atPath: positionFile.path) else { return nil }
        return try naming(positionFile) {
            try JSONDecoder().decode(FileTailPublisher.Position.self, from: Data(contentsOf: positionFile))
        }
    }

    /// The file is replaced in one step, so a kill leaves the old position or the new.
    func savePosition(after batch: Batch) throws {
        try naming(positionFile) {
            try JSONEncoder().encode(batch.lines.last?.position).write(to: positionFile, options: .atomic)
        }
    }

    /// The lines are on the disk before the position moves past them.
    @Sendable func setAside(_ batch: Batch, refusedWith error: FeedError) throws {
        try naming(rejectedFile) { try append(batch.lines.map { $0.text + "\n" }.joined(), to: rejectedFile) }
        try savePosition(after: batch)
        say("Set \(batch.lines.count) lines aside in \(rejectedFile.lastPathComponent): \(error)")
    }

    private func naming<Value>(_ file: URL, _ work: () throws -> Value) throws(Failure) -> Value {
        do { return try work() } catch {
            let cause =
                error is DecodingError
                ? "it does not hold a position that this program can read" : error.localizedDescription
            throw Failure(description: "\(file.path) cannot be used: \(cause)")
        }
    }
}

func append(_ text: String, to url: URL) throws {
    if !FileManager.default.fileExists(atPath: url.path) { try Data().write(to: url) }
    let file = try FileHandle(forWritingTo: url)
    try file.seekToEnd()
    try file.write(contentsOf: Data(text.utf8))
    try file.synchronize()
}
