import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// One attempt to get a reply: the hook, the request, its redirects and its timeout. Used only in a feed's steps.
final class FeedCall<Clock: Scheduler & Sendable> {
    enum Event {
        /// A response that the feed's style accepts. Any other is thrown, as is every failure.
        case response(FeedResponse, hasContent: Bool)
        case bytes(Data)
        case end
    }

    private enum Stage {
        case unsent
        case preparing(Task<Void, Never>, result: Locked<Result<FeedRequest, FeedError>?>)
        case receiving(ReplyInbox)
        /// The status was refused, and the start of the body may say why.
        case explaining(ReplyInbox, excerpt: Data)
    }

    private static var maximumRedirects: Int { 20 }
    /// How long to wait for the body that explains a bad status.
    private static var explanationTime: Double { 1 }

    private(set) var request: FeedRequest
    private(set) var response: FeedResponse?
    private(set) var hasBody = false
    /// Whether the response was `Reconnection.stableTime` or more in coming.
    private(set) var wasHeld = false
    /// The seconds of silence after which the call fails.
    var timeout: Double

    private let cursorHeaders: Set<String>
    private let style: FeedStyle
    private let options: FeedOptions
    private let loop: FeedLoop<Clock>
    private var stage = Stage.unsent
    private var redirectCount = 0
    private var hasSentUnsafeRequest = false
    private var heldFrom: Clock.SchedulerTimeType?
    private var deadline: Clock.SchedulerTimeType?

    init<Message>(for feed: Feed<Message>, after position: String?, loop: FeedLoop<Clock>) throws(FeedError) {
        (request, cursorHeaders) = try feed.request(after: position)
        style = feed.style
        options = feed.options
        timeout = feed.timeout
        self.loop = loop
    }

    deinit { cancel() }

    func closeWhenHolding(moreThan size: Int) {
        if case .receiving(let inbox) = stage { inbox.closeWhenHolding(moreThan: size) }
    }

    /// Whether the server may have acted on a request that is not idempotent, given how the call ended.
    func mayHaveHadEffect(endingWith failure: FeedError?) -> Bool {
        hasSentUnsafeRequest && (redirectCount > 0 || response != nil || failure?.provesNothingWasSent != true)
    }

    /// The next event, or nil if the loop will be woken for it.
    func next() throws(FeedError) -> Event? {
        while true {
            switch stage {
            case .unsent:
                if let hook = options.prepareRequest { prepare(with: hook) } else { try send(request) }
            case .preparing(_, let result):
                guard let prepared = result.withLock({ $0 }) else { return try wait() }
                try send(prepared.get())
            case .receiving(let inbox):
                guard let event = inbox.next() else { return try wait() }
                deadline = nil
                if let accepted = try interpret(event, from: inbox) { return accepted }
            case .explaining(let inbox, let excerpt):
                guard let event = inbox.next() else { return try wait() }
                guard case .bytes(let bytes) = event else { throw refusal(excerpt) }
                let longer = excerpt + bytes.prefix(FeedError.excerptSize)
                guard longer.count < FeedError.excerptSize else { throw refusal(longer) }
                stage = .explaining(inbox, excerpt: longer)
            }
        }
    }

    private func cancel() {
        switch stage {
        case .unsent: break
        case .preparing(let task, _): task.cancel()
        case .receiving(let inbox), .explaining(let inbox, _): inbox.cancel()
        }
    }

    private func prepare(with hook: @escaping @Sendable (inout FeedRequest) async throws -> Void) {
        let result = Locked<Result<FeedRequest, FeedError>?>(nil)
        // A hook that never returns must not keep the feed's loop and scheduler alive.
        let task = Tasks.start { [request, weak loop] in
            var request = request
            do {
                try await hook(&request)
                result.exchange(.success(request))
            } catch {
                result.exchange(.failure(FeedError(.preparation, wrapping: error, context: "prepareRequest threw: ")))
            }
            loop?.wake()
        }
        stage = .preparing(task, result: result)
        loop.cancelOnStop { task.cancel() }
    }

    private func send(_ unchecked: FeedRequest) throws(FeedError) {
        request = unchecked
        request = try unchecked.validated()
        let gatheringSize = style.isStream ? 0 : options.maximumMessageSize
        let inbox = ReplyInbox(bufferLimit: options.bufferLimit, gatheringSize: gatheringSize) { [loop] in loop.wake() }
        // The scheduler may be too busy to look at the response before a great deal of the body has come.
        inbox.closeWhenHolding(moreThan: options.backlogLimit(canResume: false))
        if case .receiving(let redirected) = stage { redirected.cancel() }
        stage = .receiving(inbox)
        response = nil
        deadline = nil
        heldFrom = loop.time(in: Reconnection.stableTime)
        if !request.isIdempotent { hasSentUnsafeRequest = true }
        loop.cancelOnStop { inbox.cancel() }
        if !loop.isStopped { inbox.attach(options.transport.send(request, to: inbox)) }
    }

    private func interpret(_ event: ReplyInbox.Event, from inbox: ReplyInbox) throws(FeedError) -> Event? {
        switch event {
        case .response(let received):
            return try interpret(received, from: inbox)
        case .end(let error?):
            throw explain(error as? FeedError ?? FeedError(.transport, wrapping: error))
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

    private func interpret(_ received: FeedResponse, from inbox: ReplyInbox) throws(FeedError) -> Event? {
        let answer = Answer(status: received.statusCode, to: request, style: style)
        if answer != .interim { response = received }
        switch answer {
        case .interim:
            break
        case .content, .nothingNew:
            return .response(received, hasContent: answer == .content)
        case .redirect:
            redirectCount += 1
            guard redirectCount <= Self.maximumRedirects else {
                throw FeedError(.status, "more than \(Self.maximumRedirects) redirects in a row")
            }
            try send(request.following(received, keeping: cursorHeaders))
        case .refusal:
            wasHeld = heldFrom.map { loop.now >= $0 } ?? false
            stage = .explaining(inbox, excerpt: Data())
            timeout = min(timeout, Self.explanationTime)
        }
        return nil
    }

    /// A transport reports an encoding that it does not know just as it does a damaged body, which a retry can cure.
    private func explain(_ failure: FeedError) -> FeedError {
        guard !hasBody, [.cannotDecodeContentData, .unknown].contains(failure.networkCode),
            let encoding = response?.unknownEncoding
        else { return failure }
        return FeedError(
            .decoding, "the reply has the unknown Content-Encoding \(encoding.prefix(40).debugDescription)",
            underlying: failure.underlyingError)
    }

    private func refusal(_ excerpt: Data) -> FeedError {
        let isRedirect = response?.statusCode == 301 || response?.statusCode == 302
        let reason =
            isRedirect ? "following this redirect would drop the posted value" : "the server did not accept the request"
        return FeedError(.status, reason, body: excerpt)
    }

    /// Gives nil until the deadline. Time counts only while the feed is waiting, and not while it is paused.
    private func wait() throws(FeedError) -> Event? {
        guard timeout < RetryPolicy.longestDelay else { return nil }
        let due = deadline ?? loop.time(in: timeout)
        if deadline != nil, loop.now >= due { throw timeoutError }
        deadline = due
        loop.wake(by: due)
        return nil
    }

    private var timeoutError: FeedError {
        switch stage {
        case .unsent, .preparing:
            FeedError(.preparation, "prepareRequest did not return in \(timeout) s", underlying: URLError(.timedOut))
        case .receiving: .connection(.timedOut, "the server was silent for \(timeout) s")
        case .explaining(_, let excerpt): refusal(excerpt)
        }
    }
}
