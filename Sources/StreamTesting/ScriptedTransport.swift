import Foundation
import Stream

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// A server for the tests of a feed, which answers from a script and opens no connection.
///
///     let server = ScriptedTransport([.reply(503), .reply(200, body: "[1]")])
///     let options = FeedOptions(scheduler: scheduler, transport: server)
///
/// It answers as it is asked, so with a `VirtualScheduler` one `advance` plays the script through the feed's waits.
public final class ScriptedTransport: FeedTransport {
    /// What the server does with one request.
    public struct Reply: Sendable {
        let play: @Sendable (ScriptedCall) -> Void

        package init(play: @escaping @Sendable (ScriptedCall) -> Void) { self.play = play }

        /// A whole reply.
        public static func reply(_ status: Int, headers: FeedHeaders = [:], body: String = "") -> Reply {
            Reply { $0.reply(status, headers, body) }
        }

        /// A 200 whose connection is lost after the given start of its body.
        public static func cut(after text: String, headers: FeedHeaders = [:]) -> Reply {
            Reply { call in
                call.open(200, headers)
                call.write(text)
                call.end(URLError(.networkConnectionLost))
            }
        }

        /// Opens a WebSocket, and sends messages.
        ///
        /// With no `closeCode` it then stays open, and answers pings. 1006 drops the connection, and any other closes it.
        public static func webSocket(_ messages: [WebSocketMessage] = [], closeCode: Int? = nil) -> Reply {
            Reply { call in
                call.upgrade(answersPings: closeCode == nil)
                call.write(bytes: messages.flatMap { WebSocketFrame($0).encoded() })
                guard let closeCode else { return }
                if closeCode == CloseCode.lost { return call.end(URLError(.networkConnectionLost)) }
                call.write(bytes: WebSocketFrame.close(code: closeCode).encoded())
            }
        }

        /// No reply, until the feed gives up.
        public static var silence: Reply { Reply { _ in } }
    }

    private let log = Locked<[ScriptedCall]>([])
    private let answer: @Sendable (FeedRequest) -> Reply

    /// Makes a server that gives one of `replies` to each request, in order, and is silent after the last.
    public convenience init(_ replies: [Reply]) {
        let remaining = Locked(replies[...])
        self.init { _ in remaining.withLock { $0.popFirst() } ?? .silence }
    }

    /// Makes a server that works out each reply from its request.
    public init(answer: @escaping @Sendable (FeedRequest) -> Reply) {
        self.answer = answer
    }

    /// Every request so far, in order.
    public var requests: [FeedRequest] { calls.map(\.request) }

    /// Every message that was sent on a WebSocket so far, in order.
    public var sentMessages: [WebSocketMessage] { calls.flatMap(\.frames).compactMap(\.message) }

    package var calls: [ScriptedCall] { log.withLock { $0 } }

    /// Notes the request, and plays its reply before returning.
    public func send(_ request: FeedRequest, to receiver: any FeedReceiver) -> any FeedExchange {
        let call = ScriptedCall(request: request, receiver: receiver)
        log.withLock { $0.append(call) }
        answer(request).play(call)
        return call
    }
}
