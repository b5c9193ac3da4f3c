import Foundation

/// Settings for a network feed, or for posting to one. Every setting has a default.
///
/// A setting that a kind of feed cannot honour, such as `resumeFrom` for `post`, fails it with `invalidRequest`.
public struct FeedOptions: Sendable {
    /// The method. If nil, the request's own, or POST when there is a `body`.
    public var method: String?
    /// Headers to add to every request. A value with a line break fails the feed.
    public var headers: FeedHeaders
    /// The body of every request. If nil, the request's own.
    ///
    /// With no `Content-Type`, a body that starts with `{` or `[` goes as JSON, and any other as plain bytes.
    public var body: Data?
    /// Changes each request just before it is sent, for example to add fresh credentials.
    ///
    /// It is not called for the steps of a redirect. If it throws, the feed fails, unless the error is a transient
    /// `URLError` or `FeedError`. If it outlasts `timeout`, its task is cancelled and the attempt fails like one that timed out.
    public var prepareRequest: (@Sendable (inout FeedRequest) async throws -> Void)?
    /// A position saved from `withCursor()`. The feed starts with the message after it.
    public var resumeFrom: String?
    /// Decodes each JSON message. The default reads dates in RFC 3339.
    public var decoder: JSONDecoder
    /// How long the server may stay silent before the feed asks again.
    ///
    /// If nil, the request's `timeoutInterval`, which is 60 by default. A long poll then doubles it after each silence, up
    /// to 16 minutes. An open stream with no position waits ten minutes, or without limit if it cannot be asked for again.
    /// A WebSocket pings halfway through.
    public var timeout: Duration?
    /// When to try again. If nil, a feed and `post` use `.exponential()`, and a request retries three times.
    ///
    /// A POST or PATCH that the server may have acted on is sent again only if this is set, or if it is a long poll or goes
    /// on from a position that you asked for.
    public var retry: RetryPolicy?
    /// The longest wait that a server can ask for with `Retry-After` or an event stream's `retry`.
    public var maximumRetryAfter: Duration
    /// Keeps time, and runs the decoder, the callbacks and the subscriber. If nil, background threads, or the
    /// virtual scheduler in whose `runningTasks` the feed is subscribed to.
    public var scheduler: (any Scheduler & Sendable)?
    /// Carries the requests.
    public var transport: any FeedTransport
    /// The size in bytes past which a message fails the feed. The default is 16 MiB.
    public var maximumMessageSize: Int
    /// How many bytes may wait for a subscriber that has stopped asking. The default is 16 MiB.
    ///
    /// A transport that can pause does so well before that. With one that cannot, the feed closes the connection
    /// and later resumes from its position; with no position, it delivers what it holds and then fails.
    ///
    /// For a subscriber that is still asking, the limit is `maximumMessageSize` more. With no position it is 16 times
    /// this size and `maximumMessageSize` more, so that a burst or a download seldom fails a feed that is being read.
    public var bufferLimit: Int
    /// If set, a message that cannot be decoded is reported here and skipped. Otherwise it fails the feed.
    ///
    /// A long poll whose cursor is read from the message fails all the same, since it cannot move past that reply.
    public var onSkippedMessage: (@Sendable (FeedError) -> Void)?
    /// Told whenever the state of the connection changes.
    public var onStateChange: (@Sendable (FeedState) -> Void)?
    /// Statuses that are answers, as a 200 is: the body is read, and so is the cursor.
    ///
    /// For a poll or one request, an empty body is then read as `null`, which an optional type accepts.
    public var acceptedStatuses: Set<Int>
    /// Told of each reply before its messages, whatever its status, except for a redirect that is followed.
    public var onResponse: (@Sendable (FeedResponse) -> Void)?
    /// Gets new credentials after a 401, for `prepareRequest` to add. The request then goes again, whatever its method.
    ///
    /// A second 401 in a row is a failure. Its errors count as those of `prepareRequest` do, and the two share `timeout`.
    public var reauthorize: (@Sendable () async throws -> Void)?
    /// Whether the hooks are bound to a subscriber already.
    var hasContext = false

    /// The transport of every feed that is given no other: libcurl on Linux, and URLSession elsewhere.
    public static var defaultTransport: any FeedTransport {
        #if canImport(FoundationNetworking)
            CurlTransport.shared
        #else
            URLSessionTransport.shared
        #endif
    }

    /// Makes options. Each argument sets the property of the same name.
    public init(
        method: String? = nil,
        headers: FeedHeaders = [:],
        body: Data? = nil,
        prepareRequest: (@Sendable (inout FeedRequest) async throws -> Void)? = nil,
        resumeFrom: String? = nil,
        decoder: JSONDecoder = FeedOptions.defaultDecoder,
        timeout: Duration? = nil,
        retry: RetryPolicy? = nil,
        maximumRetryAfter: Duration = .seconds(300),
        scheduler: (any Scheduler & Sendable)? = nil,
        transport: any FeedTransport = FeedOptions.defaultTransport,
        maximumMessageSize: Int = 16 << 20,
        bufferLimit: Int = 16 << 20,
        onSkippedMessage: (@Sendable (FeedError) -> Void)? = nil,
        onStateChange: (@Sendable (FeedState) -> Void)? = nil,
        acceptedStatuses: Set<Int> = [],
        onResponse: (@Sendable (FeedResponse) -> Void)? = nil,
        reauthorize: (@Sendable () async throws -> Void)? = nil
    ) {
        self.method = method
        self.headers = headers
        self.body = body
        self.prepareRequest = prepareRequest
        self.resumeFrom = resumeFrom
        self.decoder = decoder
        self.timeout = timeout
        self.retry = retry
        self.maximumRetryAfter = maximumRetryAfter
        self.scheduler = scheduler
        self.transport = transport
        self.maximumMessageSize = maximumMessageSize
        self.bufferLimit = bufferLimit
        self.onSkippedMessage = onSkippedMessage
        self.onStateChange = onStateChange
        self.acceptedStatuses = acceptedStatuses
        self.onResponse = onResponse
        self.reauthorize = reauthorize
    }
}

extension FeedOptions {
    /// Traps on a count or a length of time that makes no sense. Whatever takes options calls it when it is made.
    func requireSense() {
        require(timeout ?? .seconds(1) > .zero, "FeedOptions needs a timeout above zero, not \(timeout ?? .zero)")
        require(maximumRetryAfter >= .zero, "FeedOptions needs a maximumRetryAfter of zero or more")
        require(maximumMessageSize > 0, "FeedOptions needs a maximumMessageSize above zero, not \(maximumMessageSize)")
        require(bufferLimit > 0, "FeedOptions needs a bufferLimit above zero, not \(bufferLimit)")
    }

    /// How many bytes may wait for a subscriber that is still asking.
    ///
    /// Room for a whole message makes sure that every connection gets somewhere.
    func backlogLimit(canResume: Bool) -> Int {
        let limit: Int = canResume ? bufferLimit : min(bufferLimit, .max / 16) * 16
        return limit + min(maximumMessageSize, .max - limit)
    }
}
