import FeedServer
import Foundation
import Stream
import Synchronization

/// Ships a generated log, which is rotated halfway, to a server that fails once and refuses one batch.
func runDemonstration() async throws {
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent("log-shipper-\(UUID().uuidString)")
    let ledger = try Ledger(folder: folder)
    defer { try? FileManager.default.removeItem(at: folder) }
    let log = folder.appendingPathComponent("app.log")

    let requests = Mutex(0)
    let server = try LoopbackServer { _, connection in
        let count = requests.withLock { exchange(&$0, with: $0 + 1) }
        connection.respond([3: 503, 6: 422][count] ?? 204)
    }
    defer { server.stop() }
    say("Shipping \(log.lastPathComponent) to \(server.url("/logs"))")

    let written = RepeatingTimerPublisher(interval: 0.3)
        .scan(0) { round, _ in round + 1 }
        .prefix(10)
        .tryMap { try write(round: $0, to: log) }
        .catch { Just(say("The log could not be written: \($0)")) }
        .last()
        .delay(for: .seconds(1), scheduler: DispatchQueue.main)
        .share(replay: 1)
    try await LogShipper.run(log.path, to: server.url("/logs"), ledger: ledger, window: 2, until: written)
}

private func write(round: Int, to log: URL) throws {
    if round == 6 {
        try FileManager.default.moveItem(at: log, to: log.appendingPathExtension("1"))
        say("The log has been rotated")
    }
    let lines = (0..<200).map { _ in
        let level = Int.random(in: 0..<20) == 0 ? "ERROR" : "INFO"
        return "\(Date().ISO8601Format()) web-\(Int.random(in: 1...2)) \(level) served a page\n"
    }
    try append(lines.joined(), to: log)
}
