import FeedServer
import Foundation

/// This program again as a server, so that its memory and descriptors are not counted as the client's.
struct BenchmarkServer {
    static let lineSize = 1000
    static let lineCount = 500_000

    private let process = Process()
    private let lifeline = Pipe()
    private let port: String

    init() throws {
        let output = Pipe()
        process.executableURL = Bundle.main.executableURL
        process.arguments = ["serve"]
        process.standardInput = lifeline
        process.standardOutput = output
        try process.run()
        port = String(decoding: output.fileHandleForReading.availableData, as: UTF8.self)
    }

    func url(_ path: String) -> URL { URL(string: "http://127.0.0.1:\(port)\(path)")! }

    func stop() { try? lifeline.fileHandleForWriting.close() }

    /// Serves until standard input closes, which it does however the parent ends.
    static func serve() throws {
        let server = try LoopbackServer { request, connection in
            guard request.target == "/lines" else {
                let id = (request.headers["If-None-Match"].flatMap { Int($0) } ?? 0) + 1
                let headers = ["Content-Type": "application/json", "ETag": "\(id)"]
                return connection.respond(headers: .init(headers), text: #"{"id":\#(id)}"#)
            }
            let line = #"{"id":1}"#.padding(toLength: lineSize - 1, withPad: " ", startingAt: 0) + "\n"
            let block = Data(String(repeating: line, count: 100).utf8)
            connection.startChunks()
            for _ in 0..<lineCount / 100 where !connection.sendChunk(block) { return }
            connection.sendChunk([])
        }
        try FileHandle.standardOutput.write(contentsOf: Data("\(server.port)".utf8))
        _ = try FileHandle.standardInput.readToEnd()
        server.stop()
    }
}
