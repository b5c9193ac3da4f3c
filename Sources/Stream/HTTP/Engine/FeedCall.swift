import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// One attempt to get a reply: the hook, the request, its redirects and its timeout. Used only in a feed's steps.
final class FeedCall<Clock: Scheduler & Sendable> {
    enum Event {
        /// A response that the feed's style accepts. Any other is thrown, as is every failure.
        case response(FeedResponse)
        case bytes(Data)
        case end
    }

    private static var maximumRedirects: Int { 20 }
    /// How long to wait for the body that explains a bad status.
    private static var explanationTime: Double { 1 }

    private(set) var request: FeedRequest
    private(set) var response: FeedResponse?
    private(set) var hasBody: Bool = false
    /// The seconds of silence after which the call fails.
    var timeout: Double

    private let cursorHeaders: Set<String>
    private let style: FeedStyle
    private let options: FeedOptions
    private let loop: FeedLoop<Clock>
    private var prepared: Locked<Result<FeedRequest, FeedError>?>?
    private var inbox: ReplyInbox?
    private var redirectCount: Int = 0
    private var deadline: Clock.SchedulerTimeType?
    /// The start of the body, once a response has been rejected.
    private var explanation: Data?

    init<Message>(for feed: Feed<Message>, after position: String?, loop: FeedLoop<Clock>) throws(FeedError) {
        (request, cursorHeaders) = try feed.request(after: position)
        style = feed.style
        options = feed.options
        timeout = feed.timeout
        self.loop = loop
    }

    deinit { inbox?.cancel() }

    func closeWhenHolding(moreThan size: Int) {
        inbox?.closeWhenHolding(moreThan: size)
    }

    /// The next event, or nil if the loop will be woken for it.
    func next() throws(FeedError) -> Event? {
        if inbox == nil { try start() }
        while let inbox {
            guard let event: ReplyInbox.Event = inbox.next() else {
                try checkDeadline()
                return nil
            }
            if explanation != nil {
                try readExplanation(event)
            } else if let accepted: Event = try interpret(event) {
                return accepted
            }
        }
        return nil
    }

    private func start() throws(FeedError) {
        if let hook: @Sendable (inout FeedRequest) async throws -> Void = options.prepareRequest {
            if prepared == nil { prepare(with: hook) }
            guard let result: Result<FeedRequest, FeedError> = prepared?.withLock({ $0 }) else { return }
            request = try result.get()
        }
        try send()
    }

    private func prepare(with hook: @escaping @Sendable (inout FeedRequest) async throws -> Void) {
        let outcome: Locked<Result<FeedRequest, FeedError>?> = Locked(nil)
        let task: Task<Void, Never> = Task { [request, loop] in
            var request: FeedRequest = request
            do {
                try await hook(&request)
                outcome.withLock { $0 = .success(request) }
            } catch {
                let failure: FeedError = FeedError(.preparation, wrapping: error, context: "prepareRequest threw: ")
                outcome.withLock { $0 = .failure(failure) }
            }
            loop.wake()
        }
        prepared = outcome
        loop.cancelOnStop { task.cancel() }
    }

    private func send() throws(FeedError) {
        request = try request.validated()
        let gatheringSize: Int = if case .polling = style { options.maximumMessageSize } else { 0 }
        let next: ReplyInbox = ReplyInbox(bufferLimit: options.bufferLimit, gatheringSize: gatheringSize) { [loop] in
            loop.wake()
        }
        // The scheduler may be too busy to look at the response before a great deal of the body has come.
        next.closeWhenHolding(moreThan: options.backlogLimit(canResume: false))
        inbox?.cancel()
        inbox = next
        response = nil
        loop.cancelOnStop { next.cancel() }
        if !loop.isStopped { next.attach(options.transport.send(request, to: next)) }
    }

    private func interpret(_ event: ReplyInbox.Event) throws(FeedError) -> Event? {
        deadline = nil
        switch event {
        case .response(let received):
            response = received
            if style.accepts(status: received.statusCode) { return .response(received) }
            if style.follows(status: received.statusCode) {
                try follow(received)
            } else {
                explanation = Data()
                timeout = min(timeout, Self.explanationTime)
            }
            return nil
        case .end(let error?):
            throw error as? FeedError ?? FeedError(.transport, wrapping: error)
        case _ where response == nil:
            throw .connection(.badServerResponse, "the reply has no status")
        case .bytes(let bytes):
            hasBody = true
            return .bytes(bytes)
        case .end:
            return .end
        case .overflow(let limit):
            throw FeedError(
                .bufferOverflow,
                "the subscriber fell more than \(limit) bytes behind (see FeedOptions.bufferLimit), "
                    + "and the transport cannot pause"
            )
        }
    }

    private func follow(_ redirect: FeedResponse) throws(FeedError) {
        redirectCount += 1
        guard redirectCount <= Self.maximumRedirects else {
            throw FeedError(.status, "more than \(Self.maximumRedirects) redirects in a row")
        }
        request = try request.following(redirect, keeping: cursorHeaders)
        try send()
    }

    private func readExplanation(_ event: ReplyInbox.Event) throws(FeedError) {
        guard case .bytes(let bytes) = event else { throw rejection }
        explanation?.append(bytes.prefix(FeedError.excerptSize))
        if explanation?.count ?? 0 >= FeedError.excerptSize { throw rejection }
    }

    private var rejection: FeedError {
        let isRedirect: Bool = response?.statusCode == 301 || response?.statusCode == 302
        let reason: String =
            isRedirect ? "following this redirect would drop the posted value" : "the server did not accept the request"
        return FeedError(.status, reason, body: explanation)
    }

    /// Silence is counted only while the feed is waiting for the server, and not while it is paused.
    private func checkDeadline() throws(FeedError) {
        guard timeout < RetryPolicy.longestDelay else { return }
        let due: Clock.SchedulerTimeType = deadline ?? loop.time(in: timeout)
        if deadline != nil, loop.now >= due {
            throw explanation == nil ? .connection(.timedOut, "the server was silent for \(timeout) s") : rejection
        }
        deadline = due
        loop.wake(by: due)
    }
}
