import FeedServer
import Foundation
import Stream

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

    func url(_ path: String, scheme: String = "http") -> URL { URL(string: "\(scheme)://127.0.0.1:\(port)\(path)")! }

    func stop() { try? lifeline.fileHandleForWriting.close() }

    /// Serves until standard input closes, which it does however the parent ends.
    static func serve() throws {
        let server = try LoopbackServer { request, connection in
            if request.headers["Upgrade"] != nil { return serveFrames(for: request, on: connection) }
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

    /// Answers /COUNT/SIZE with that many text messages of that many bytes, from frames that it prepares once.
    private static func serveFrames(for request: ServerRequest, on connection: ServerConnection) {
        let numbers = request.target.split(separator: "/").compactMap { Int($0) }
        let frame = WebSocketFrame(.text(String(repeating: "a", count: numbers[1]))).encoded()
        let block = Data(repeatElement(frame, count: 500).joined())
        let fields = Handshake.response(accepting: request.headers).headers.map { "\($0.name): \($0.value)\r\n" }
        connection.send(Data("HTTP/1.1 101 Switching Protocols\r\n\(fields.joined())\r\n".utf8))
        for _ in 0..<numbers[0] / 500 where !connection.send(block) { return }
        connection.send(Data(WebSocketFrame.close(code: CloseCode.normal).encoded()))
        connection.close()
    }
}
