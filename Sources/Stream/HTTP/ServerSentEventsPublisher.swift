import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Publishes the events of a server-sent event stream, and reconnects with `Last-Event-ID` when it drops.
///
///     ServerSentEventsPublisher(url: url).map(\.data)
///
/// To go on after a restart, save an event's `id` and pass it as `FeedOptions.resumeFrom`.
///
/// - Demand: connects at the first demand, and holds up to `FeedOptions.bufferLimit` bytes when there is none.
/// - Completion: finishes when the server answers 204, or when it ends the stream and `FeedOptions.retry` allows
///   no further attempt. Transient failures are retried; others fail the feed. A POST that has no event id to go on
///   from is sent once, and ends as its reply does, unless `FeedOptions.retry` is set.
/// - Cancellation: closes the connection.
public struct ServerSentEventsPublisher: Publisher, Sendable {
    /// One event.
    public typealias Output = ServerSentEvent
    /// Why the feed stopped.
    public typealias Failure = FeedError

    private let feed: Feed<ServerSentEvent>

    /// Makes a feed that reads a URL.
    public init(url: URL, options: FeedOptions = FeedOptions()) {
        self.init(request: URLRequest(url: url), options: options)
    }

    /// Makes a feed that connects with the URL, method, headers, body and timeout of a request.
    public init(request: URLRequest, options: FeedOptions = FeedOptions()) {
        feed = Feed(
            request: request,
            style: .events,
            cursor: .body(sentAs: .header("Last-Event-ID")) { $0.id ?? "" },
            options: options,
            defaultHeaders: ["Accept": "text/event-stream", "Cache-Control": "no-cache"],
            makeReader: { response, position in
                EventStreamReader(response: response, lastEventID: position, maximumSize: options.maximumMessageSize)
            }
        )
    }

    /// Attaches a subscriber. The connection waits for its demand.
    public func receive<S: Subscriber>(subscriber: S) where S.Input == ServerSentEvent, S.Failure == FeedError {
        feed.map { $0.message }.receive(subscriber: subscriber)
    }

    /// Publishes each event with the position after it, which is its `id`, as the other feeds do.
    public func withCursor() -> AnyPublisher<(message: ServerSentEvent, cursor: String?), FeedError> {
        feed.eraseToAnyPublisher()
    }
}
