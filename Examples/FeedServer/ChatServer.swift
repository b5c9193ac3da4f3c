import Foundation

// Unchecked: `condition` protects the variables.
/// A chat service for bots. `getUpdates?offset=` makes it forget every update before that offset, for good.
public final class ChatServer: @unchecked Sendable {
    private struct Answer: Decodable {
        let chatId: Int
        let text: String
    }

    private let condition = NSCondition()
    private let onAnswer: @Sendable (_ chat: Int, _ text: String) -> Void
    private var updates: [(id: Int, chat: Int, text: String)] = []
    private var nextID = 1

    /// `onAnswer` gets what a bot posts to `sendMessage`, before the bot hears that it was accepted.
    public init(onAnswer: @escaping @Sendable (_ chat: Int, _ text: String) -> Void) {
        self.onAnswer = onAnswer
    }

    /// How many updates no bot has confirmed yet.
    public var pendingCount: Int { condition.withLock { updates.count } }

    /// Adds a user's message, and answers the polls that wait for it.
    public func add(_ text: String, toChat chat: Int) {
        condition.withLock {
            updates.append((exchange(&nextID, with: nextID + 1), chat, text))
            condition.broadcast()
        }
    }

    /// Serves `getUpdates` and `sendMessage`.
    public func handle(_ request: ServerRequest, on connection: ServerConnection) {
        let url = URLComponents(string: request.target)
        func number(_ name: String) -> Int? { url?.queryItems?.first { $0.name == name }?.value.flatMap { Int($0) } }
        switch url?.path {
        case "/getUpdates":
            let body = take(from: number("offset") ?? 0, limit: number("limit") ?? 100, seconds: number("timeout") ?? 0)
            connection.respond(headers: ["Content-Type": "application/json"], body: body)
        case "/sendMessage":
            let decoder = JSONDecoder()
            decoder.keyDecodingStrategy = .convertFromSnakeCase
            guard let answer = try? decoder.decode(Answer.self, from: request.body) else {
                return connection.respond(400)
            }
            onAnswer(answer.chatId, answer.text)
            connection.respond(204)
        default: connection.respond(404)
        }
    }

    private func take(from offset: Int, limit: Int, seconds: Int) -> Data {
        let deadline = Date(timeIntervalSinceNow: Double(seconds))
        let result = condition.withLock {
            updates.removeAll { $0.id < offset }
            while updates.isEmpty, condition.wait(until: deadline) {}
            return updates.prefix(max(0, limit)).map {
                ["update_id": $0.id, "message": ["chat": ["id": $0.chat], "text": $0.text]]
            }
        }
        return (try? JSONSerialization.data(withJSONObject: ["result": result])) ?? Data()
    }
}
