import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// The default transport, on `URLSession`.
///
/// It cannot pause a reply. On Linux, a server that closes the connection in the middle of its headers crashes
/// `URLSession` and the process with it; `CurlTransport`, in StreamCurl, has neither fault.
public final class URLSessionTransport: FeedTransport {
    /// The transport that feeds use unless given another. It keeps no cookies.
    public static let shared: URLSessionTransport = {
        let configuration: URLSessionConfiguration = .ephemeral
        configuration.httpShouldSetCookies = false
        configuration.httpCookieStorage = nil
        return URLSessionTransport(configuration: configuration)
    }()

    private let pooled: SessionRouter
    private let configuration: URLSessionConfiguration

    /// Makes a transport with sessions of its own, for settings such as a proxy or a cookie store.
    ///
    /// The configuration's cache, timeouts and limit on connections are overridden. Its additional headers are
    /// left out, because they would follow a redirect to another origin: put them in `FeedOptions.headers`.
    public init(configuration: URLSessionConfiguration) {
        let adjusted: URLSessionConfiguration = configuration.copy() as? URLSessionConfiguration ?? configuration
        adjusted.urlCache = nil
        adjusted.httpAdditionalHeaders = nil
        adjusted.timeoutIntervalForRequest = URLRequest.longestTimeout
        adjusted.timeoutIntervalForResource = URLRequest.longestTimeout
        // A waiting feed holds a connection, so the default of six would starve the seventh feed.
        adjusted.httpMaximumConnectionsPerHost = 100_000
        pooled = SessionRouter(configuration: adjusted)
        self.configuration = adjusted
    }

    /// Starts a data task for the request. One that HTTP does not allow ends with a `FeedError`.
    public func send(_ request: FeedRequest, to receiver: any FeedReceiver) -> any FeedExchange {
        request.ifValid(for: receiver) { start($0, for: receiver) }
    }

    private func start(_ request: FeedRequest, for receiver: any FeedReceiver) -> any FeedExchange {
        var converted: URLRequest = URLRequest(url: request.url, cachePolicy: .reloadIgnoringLocalCacheData)
        converted.httpMethod = request.method
        converted.httpBody = request.body
        // Feeds keep their own time, because URLSession rounds a timeout down to whole seconds.
        converted.timeoutInterval = URLRequest.longestTimeout
        for (name, value) in request.headers { converted.setValue(value, forHTTPHeaderField: name) }
        #if canImport(FoundationNetworking)
            // When a reused connection drops, URLSession sends the request again unasked, and without its body.
            // Only a new session is sure to open a new connection.
            if !request.isIdempotent || request.body != nil {
                converted.setValue("close", forHTTPHeaderField: "Connection")
                return SessionRouter(configuration: configuration).start(converted, for: receiver)
            }
        #endif
        return pooled.start(converted, for: receiver)
    }
}

private final class SessionRouter: Sendable {
    /// One caller at a time may start its task itself, which saves a change of thread. The others use the queue.
    private static let isCallerStarting: Locked<Bool> = Locked(false)

    private let session: URLSession
    private let delegate: RoutingDelegate = RoutingDelegate()

    init(configuration: URLSessionConfiguration) {
        session = URLSession(configuration: configuration, delegate: delegate, delegateQueue: nil)
    }

    deinit { session.finishTasksAndInvalidate() }

    func start(_ request: URLRequest, for receiver: any FeedReceiver) -> any FeedExchange {
        let exchange: TaskExchange = TaskExchange()
        let start: @Sendable () -> Void = { [self] in
            guard !exchange.state.withLock({ $0.isCancelled }) else { return }
            let task: URLSessionDataTask = session.dataTask(with: request)
            delegate.routes.withLock { $0[task.taskIdentifier] = RoutingDelegate.Route(receiver: receiver) }
            exchange.state.withLock { $0.task = task }
            task.resume()
        }
        if Self.isCallerStarting.exchange(true) {
            URLSession.taskQueue.async(execute: start)
        } else {
            start()
            Self.isCallerStarting.exchange(false)
        }
        return exchange
    }
}

private struct TaskExchange: FeedExchange {
    let state: Locked<(task: URLSessionDataTask?, isCancelled: Bool)> = Locked((nil, false))

    func cancel() {
        state.withLock { $0.isCancelled = true }
        URLSession.taskQueue.async { state.withLock { $0.task.take() }?.cancel() }
    }
}

extension URLRequest {
    /// One year. On Linux, URLSession crashes on a timeout that is much longer.
    static let longestTimeout: TimeInterval = 365 * 86_400
}

extension URLSession {
    /// On Linux, making, resuming and cancelling a task each wait for a queue of URLSession's. Some hundred feeds
    /// doing so at once would block every thread that Dispatch has, and leave none to run that queue.
    static let taskQueue: DispatchQueue = DispatchQueue(label: "Stream.URLSessionTransport")
}
