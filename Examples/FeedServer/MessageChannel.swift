import Foundation

// Unchecked: `condition` protects `messages`.
/// A log of JSON messages, served by long polling. A message's `ETag` is its number, counted from 1.
public final class MessageChannel: @unchecked Sendable {
    private let condition = NSCondition()
    private let holdTime: TimeInterval
    private var messages: [Data] = []

    /// `holdTime` is how many seconds a poll waits for a message before it is answered with 304.
    public init(holdTime: TimeInterval = 2) {
        self.holdTime = holdTime
    }

    /// Adds a message, and answers the polls that wait for it.
    public func publish(_ message: Data) {
        condition.lock()
        defer { condition.unlock() }
        messages.append(message)
        condition.broadcast()
    }

    /// Publishes the body of a POST, and answers any other request with the message after its `If-None-Match`.
    public func handle(_ request: ServerRequest, on connection: ServerConnection) {
        guard request.method != "POST" else {
            publish(request.body)
            return connection.respond(202)
        }
        let tag: String = request.headers["If-None-Match"] ?? "0"
        guard let seen = Int(tag.filter { $0 != "\"" }), seen >= 0 else { return connection.respond(400) }
        guard let message: Data = message(at: seen) else { return connection.respond(304) }
        connection.respond(headers: ["Content-Type": "application/json", "ETag": "\"\(seen + 1)\""], body: message)
    }

    private func message(at index: Int) -> Data? {
        let deadline = Date(timeIntervalSinceNow: holdTime)
        condition.lock()
        defer { condition.unlock() }
        while index >= messages.count {
            guard condition.wait(until: deadline) else { return nil }
        }
        return messages[index]
    }
}
