import Foundation
import Stream
import Synchronization

/// Prints each message of the feed at `url`.
func follow(_ url: URL, arguments: Arguments) async throws {
    let contact = ServerContact()
    let options = FeedOptions(
        decoder: VerbatimDecoder(),
        retry: .exponential(shouldRetry: contact.shouldRetry),
        onStateChange: contact.note
    )
    let messages: AnyPublisher<String, FeedError> =
        switch arguments.format {
        case .poll:
            LongPollingPublisher<String>(url: url, interval: arguments.interval, options: options).eraseToAnyPublisher()
        case .events:
            ServerSentEventsPublisher(url: url, options: options).map { oneLine(.text($0.data)) }.eraseToAnyPublisher()
        case .webSocket:
            WebSocketPublisher(url: url, options: options).map(oneLine).eraseToAnyPublisher()
        case .lines:
            JSONLinesPublisher<String>(url: url, options: options).eraseToAnyPublisher()
        }
    for try await message in messages.prefix(arguments.count).values { Terminal.printLine(message) }
}

private func oneLine(_ message: WebSocketMessage) -> String {
    switch message {
    case .text(let text): text.replacingOccurrences(of: "\n", with: "\\n")
    case .data(let data): data.base64EncodedString()
    }
}

/// Retries for ever once the server has answered. Until then a few failures suggest a mistyped URL.
private final class ServerContact: Sendable {
    /// Nil once the server has answered.
    private let triesLeft = Mutex<Int?>(3)

    func shouldRetry(_ error: any Error) -> Bool {
        guard let error: FeedError = error as? FeedError, error.isTransient else { return false }
        return triesLeft.withLock { tries in
            tries = error.statusCode == nil ? tries.map { $0 - 1 } : nil
            return tries != 0
        }
    }

    func note(_ state: FeedState) {
        if state.phase == .open { triesLeft.withLock { $0 = nil } }
        if state.phase == .waitingToRetry, triesLeft.withLock({ $0 == nil }) { Terminal.printNote(state.description) }
    }
}

/// Checks that a message is JSON, and gives its text on one line, with its numbers and order of keys untouched.
// Unchecked: it adds no state.
private final class VerbatimDecoder: JSONDecoder, @unchecked Sendable {
    private struct Anything: Decodable {
        init(from decoder: any Decoder) {}
    }

    override func decode<Value: Decodable>(_ type: Value.Type, from data: Data) throws -> Value {
        _ = try super.decode(Anything.self, from: data)
        // JSON has line breaks only between its tokens.
        let line: String? = String(validating: data, as: UTF8.self)?
            .split { $0 == "\n" || $0 == "\r" || $0 == "\r\n" }
            .map { $0.trimmingCharacters(in: .whitespaces) }
            .joined()
        guard let value: Value = line as? Value else {
            throw DecodingError.dataCorrupted(DecodingError.Context(codingPath: [], debugDescription: "not UTF-8"))
        }
        return value
    }
}
