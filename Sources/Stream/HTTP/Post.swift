import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

extension Publisher where Output: Encodable & Sendable {
    /// Posts each value as JSON, in order, and publishes it once the server has accepted it with a 2xx or 303.
    ///
    /// A failed POST is not retried unless `options.retry` is set, because the server may have stored the value.
    ///
    /// - Demand: asks for one value at a time, when the last has been accepted. A subject drops what it is sent
    ///   meanwhile, so put a `buffer` after it.
    /// - Completion: finishes when the last value has been accepted. Fails at once with a `FeedError`, the
    ///   encoder's error or the upstream's.
    public func post(
        to url: URL,
        encoder: JSONEncoder = JSONEncoder(),
        options: FeedOptions = FeedOptions()
    ) -> AnyPublisher<Output, any Error> {
        post(to: URLRequest(url: url), encoder: encoder, options: options)
    }

    /// Posts each value with the URL, headers and timeout of a request, and its method unless that is GET.
    public func post(
        to request: URLRequest,
        encoder: JSONEncoder = JSONEncoder(),
        options: FeedOptions = FeedOptions()
    ) -> AnyPublisher<Output, any Error> {
        tryMap { value in (value: value, body: try encoder.encode(value)) }
            .flatMap(maxPublishers: .max(1)) { value, body in
                var options: FeedOptions = options
                options.body = body
                let feed: Feed<Output> = Feed(
                    request: request,
                    style: .posting,
                    cursor: nil,
                    options: options,
                    defaultHeaders: ["Content-Type": "application/json"],
                    makeReader: { _, _ in Acknowledgement(value: value) }
                )
                return feed.map { $0.message }.mapError { $0 as any Error }
            }
            .eraseToAnyPublisher()
    }
}

/// Yields the posted value as soon as the status is known, since what happens to the body no longer matters.
private struct Acknowledgement<Message>: BodyReader {
    let value: Message

    func append(_ bytes: Data) {}

    func next(isComplete: Bool) -> BodyItem<Message>? { .message(value) }
}
