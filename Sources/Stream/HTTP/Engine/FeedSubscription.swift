import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// The reconnecting engine under every feed.
///
/// It reads at most one message ahead of demand, and makes no request until that message has been delivered, so the
/// position that it resumes from is always that of the subscriber. All of its state belongs to the loop's steps.
final class FeedSubscription<Message, Clock: Scheduler & Sendable> {
    typealias Output = Feed<Message>.Output
    private typealias Time = Clock.SchedulerTimeType

    /// One request and what has come of it.
    private struct Attempt {
        let call: FeedCall<Clock>
        let startPosition: String?
        /// When the next poll may start if this one brings nothing new.
        let idleUntil: Time
        var stableFrom: Time?
        var reader: (any BodyReader<Message>)?
        var endedAt: Time?
        var hasDelivered: Bool = false
    }

    private let feed: Feed<Message>
    private let loop: FeedLoop<Clock>
    private let outlet: Outlet<Output, FeedError>
    private var reconnection: Reconnection
    private var attempt: Attempt?
    private var nextStart: Time?
    private var position: String?
    private var undelivered: Message?
    private var hasDelivered: Bool = false
    private var phase: FeedState.Phase?

    private init(feed: Feed<Message>, loop: FeedLoop<Clock>, outlet: Outlet<Output, FeedError>) {
        self.feed = feed
        self.loop = loop
        self.outlet = outlet
        reconnection = Reconnection(options: feed.options, style: feed.style)
        move(to: feed.options.resumeFrom)
    }

    static func start(_ feed: Feed<Message>, on scheduler: Clock, for subscriber: some Subscriber<Output, FeedError>) {
        let outlet: Outlet<Output, FeedError> = Outlet(subscriber)
        let loop: FeedLoop<Clock> = FeedLoop(scheduler: scheduler, endingWith: outlet)
        loop.install(step: FeedSubscription(feed: feed, loop: loop, outlet: outlet).step)
        outlet.onRequest { _, _ in loop.wake() }
        outlet.open()
    }

    /// Does one thing, and says whether there may be more to do.
    private func step() -> Bool {
        do throws(FeedError) {
            if undelivered != nil { return deliver() }
            guard let call: FeedCall<Clock> = attempt?.call else { return try startAttempt() }
            let isComplete: Bool = attempt?.endedAt != nil
            if let item: BodyItem<Message> = try attempt?.reader?.next(isComplete: isComplete) {
                try accept(item)
            } else if isComplete {
                endAttempt(with: nil)
            } else if let event: FeedCall<Clock>.Event = try call.next() {
                try handle(event)
            } else {
                return false
            }
        } catch {
            endAttempt(with: error)
        }
        return true
    }

    private func startAttempt() throws(FeedError) -> Bool {
        guard outlet.demand.count > 0 else { return false }
        if let nextStart, loop.now < nextStart {
            loop.wake(by: nextStart)
            return false
        }
        attempt = Attempt(
            call: try FeedCall(for: feed, after: position, loop: loop),
            startPosition: position,
            idleUntil: loop.time(in: reconnection.idleSpacing)
        )
        if phase != .open { report(FeedState(phase: .connecting)) }
        return true
    }

    private func handle(_ event: FeedCall<Clock>.Event) throws(FeedError) {
        switch event {
        case .response(let response):
            report(FeedState(phase: .open))
            if feed.style == .events, response.statusCode == 204 { return outlet.send(completion: .finished) }
            attempt?.stableFrom = loop.time(in: Reconnection.stableTime)
            guard !feed.style.isNothingNew(status: response.statusCode) else { return }
            attempt?.reader = try feed.makeReader(response, position)
            adjustLimits(isStalled: false)
        case .bytes(let bytes):
            attempt?.reader?.append(bytes)
        case .end:
            attempt?.endedAt = loop.now
        }
    }

    private func accept(_ item: BodyItem<Message>) throws(FeedError) {
        switch item {
        case .message(let message):
            undelivered = .some(message)
        case .undecodable(let error):
            guard let report: @Sendable (FeedError) -> Void = feed.options.onSkippedMessage else { throw error }
            report(locate(error))
            movePast(nil)
        case .blank:
            movePast(nil)
        case .position(let position):
            move(to: position)
            adjustLimits(isStalled: false)
        case .reconnectionTime(let seconds):
            reconnection.reconnectionTime = seconds
        }
    }

    private func deliver() -> Bool {
        guard outlet.demand.count > 0, let message: Message = undelivered.take() else {
            adjustLimits(isStalled: true)
            return false
        }
        movePast(message)
        hasDelivered = true
        attempt?.hasDelivered = true
        reconnection.noteSuccess()
        adjustLimits(isStalled: false)
        outlet.send((message, position))
        if feed.style == .posting { outlet.send(completion: .finished) }
        return true
    }

    private func movePast(_ message: Message?) {
        if let response: FeedResponse = attempt?.call.response { move(to: feed.cursor?.read(message, response)) }
    }

    /// Nil keeps the position, and an empty string clears it, as an event stream's empty `id` does.
    private func move(to next: String?) {
        if let next { position = next.isEmpty ? nil : next }
    }

    /// Closing a connection is free only with a position to resume from, so the limits depend on having one.
    private func adjustLimits(isStalled: Bool) {
        guard let call: FeedCall<Clock> = attempt?.call else { return }
        call.closeWhenHolding(
            moreThan: isStalled ? feed.options.bufferLimit : feed.options.backlogLimit(canResume: position != nil))
        if feed.style.isStream {
            call.timeout = position == nil && feed.options.timeout == nil ? .infinity : feed.timeout
        }
    }

    private func endAttempt(with failure: FeedError?) {
        if case .polling(let interval) = feed.style {
            let isQuiet: Bool = failure?.isTimeout == true && attempt?.call.hasBody == false
            if failure == nil || isQuiet, let ended: Attempt = attempt.take() {
                return poll(after: ended, in: interval)
            }
        }
        let error: FeedError = locate(failure ?? .connection(.networkConnectionLost, "the server ended the stream"))
        guard let ended: Attempt = attempt.take() else { return outlet.send(completion: .failure(error)) }
        if feed.style.isStream, let stableFrom: Time = ended.stableFrom, loop.now >= stableFrom {
            reconnection.noteSuccess()
        }
        // Starting over would repeat what has been delivered.
        let cannotResume: Bool = feed.style == .lines && feed.cursor == nil && (hasDelivered || failure == nil)
        if error.kind == .bufferOverflow, position != nil {
            retry(in: 0, because: error)
        } else if !cannotResume, let delay: Double = reconnection.delay(after: error, response: ended.call.response) {
            retry(in: delay, because: error)
        } else {
            outlet.send(completion: failure == nil ? .finished : .failure(error))
        }
    }

    private func poll(after ended: Attempt, in interval: Double) {
        // A message that leaves the position where it was is some servers' way to say "nothing new".
        let broughtNews: Bool = position == nil ? ended.hasDelivered : position != ended.startPosition
        reconnection.notePoll(broughtNews: broughtNews)
        let due: Time = (ended.endedAt ?? loop.now).advanced(by: .seconds(min(interval, RetryPolicy.longestDelay)))
        nextStart = broughtNews ? due : max(due, ended.idleUntil)
    }

    private func retry(in delay: Double, because reason: FeedError) {
        nextStart = loop.time(in: delay)
        report(FeedState(phase: .waitingToRetry, delay: delay, reason: reason))
    }

    private func report(_ state: FeedState) {
        guard state.phase != phase, !loop.isStopped else { return }
        phase = state.phase
        feed.options.onStateChange?(state)
    }

    private func locate(_ error: FeedError) -> FeedError {
        error.located(at: attempt?.call.request.url ?? feed.request.url, statusCode: attempt?.call.response?.statusCode)
    }
}
