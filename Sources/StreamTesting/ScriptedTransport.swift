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
        let play: @Sendable (Call) -> Void

        package init(play: @escaping @Sendable (Call) -> Void) { self.play = play }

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

        /// No reply, until the feed gives up.
        public static var silence: Reply { Reply { _ in } }
    }

    /// One request, and the way to answer it a step at a time.
    package final class Call: FeedExchange {
        package let request: FeedRequest
        private let receiver: any FeedReceiver
        private let counts = Locked((cancels: 0, resumes: 0))

        init(request: FeedRequest, receiver: any FeedReceiver) {
            self.request = request
            self.receiver = receiver
        }

        package var isCancelled: Bool { counts.withLock { $0.cancels > 0 } }
        package var resumeCount: Int { counts.withLock { $0.resumes } }

        package func cancel() { counts.withLock { $0.cancels += 1 } }

        package func resume() { counts.withLock { $0.resumes += 1 } }

        package func open(_ status: Int = 200, _ headers: FeedHeaders = [:]) {
            receiver.receive(FeedResponse(statusCode: status, headers: headers))
        }

        @discardableResult
        package func write(_ text: String) -> Bool { receiver.receive(Data(text.utf8)) }

        package func end(_ error: (any Error)? = nil) { receiver.finish(throwing: error) }

        package func reply(_ status: Int = 200, _ headers: FeedHeaders = [:], _ body: String = "") {
            var headers = headers
            headers["Content-Length"] = String(body.utf8.count)
            open(status, headers)
            write(body)
            end()
        }
    }

    private let log = Locked<[Call]>([])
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

    package var calls: [Call] { log.withLock { $0 } }

    /// Notes the request, and plays its reply before returning.
    public func send(_ request: FeedRequest, to receiver: any FeedReceiver) -> any FeedExchange {
        let call = Call(request: request, receiver: receiver)
        log.withLock { $0.append(call) }
        answer(request).play(call)
        return call
    }
}
