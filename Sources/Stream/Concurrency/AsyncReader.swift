/// Reads a publisher from a task, one request at a time. Releasing it cancels the subscription.
@usableFromInline final class AsyncReader<Output, Failure: Error> {
    /// What has arrived and who waits for it. The publisher holds this part, so that it does not keep the reader alive.
    ///
    /// The lock guards all of its state.
    @_fixed_layout @usableFromInline final class Inbox: Subscriber, @unchecked Sendable {
        @usableFromInline let inlet: Inlet
        /// Counts the values, and the one that the loop has in hand.
        @usableFromInline let backlog: Backlog
        @usableFromInline let lock = Lock()
        @usableFromInline @exclusivity(unchecked) var values = RingBuffer<Output>()
        @usableFromInline @exclusivity(unchecked) var completion: Subscribers.Completion<Failure>?
        @usableFromInline @exclusivity(unchecked) var isStopped = false
        @usableFromInline @exclusivity(unchecked) var sleepers: [CheckedContinuation<Void, Never>] = []
        /// The calls of `next` that no request has been made for, since their values had come unrequested.
        @usableFromInline @exclusivity(unchecked) var unpaid = 0
        /// Copies of an iterator may be read side by side, and count as one.
        @usableFromInline @exclusivity(unchecked) var hasValueInHand = false

        @inlinable init() {
            backlog = Backlog("a loop", .work)
            inlet = Inlet(behind: backlog)
        }

        @inlinable func receive(subscription: any Subscription) { inlet.attach(subscription) }

        @inlinable func receive(_ input: Output) -> Subscribers.Demand {
            guard inlet.admitsValue() else { return .none }
            var isLate = false
            backlog.add()
            update { if isStopped { isLate = true } else { values.append(input) } }
            if isLate { inlet.giveBack() }
            return .none
        }

        @inlinable func receive(completion ending: Subscribers.Completion<Failure>) {
            if inlet.finish() { update { if completion == nil { completion = ending } } }
        }

        /// Makes a change, and wakes whoever waits. Taking them under the lock is what resumes each exactly once.
        @inlinable func update(_ change: () -> Void) {
            let woken: [CheckedContinuation<Void, Never>]? = lock.withLock {
                change()
                guard !sleepers.isEmpty else { return nil }
                defer { sleepers = [] }
                return sleepers
            }
            if let woken { for sleeper in woken { sleeper.resume() } }
        }

        /// Takes the next event, or else says how much to request. The value that was in hand has been worked off.
        @inlinable @inline(__always) func poll(hasRequested: Bool) -> (PublisherEvent<Output, Failure>?, owed: Int) {
            lock.lock()
            let value = values.popFirst()
            let hadValue = exchange(&hasValueInHand, with: value != nil)
            let ending = value == nil && completion != nil ? exchange(&completion, with: .finished) : nil
            if !hasRequested { unpaid += 1 }
            let owed = value == nil && !hasRequested ? exchange(&unpaid, with: 0) : 0
            lock.unlock()
            if hadValue { backlog.remove() }
            return (value.map { .value($0) } ?? ending.map { .completion($0) }, owed)
        }

        @inlinable func waitForEvent(isolation: isolated (any Actor)?) async {
            await withTaskCancellationHandler {
                await withCheckedContinuation(isolation: isolation) { (sleeper: CheckedContinuation<Void, Never>) in
                    let mustWait: Bool = lock.withLock {
                        guard values.isEmpty, completion == nil else { return false }
                        sleepers.append(sleeper)
                        return true
                    }
                    if !mustWait { sleeper.resume() }
                }
            } onCancel: {
                // The task cancels the upstream itself, since the runtime holds a lock while this handler runs.
                update { if completion == nil { completion = .finished } }
            }
        }
    }

    @usableFromInline let inbox = Inbox()
    /// Whether the one call of `next` has its request made already.
    @usableFromInline let hasRequestedAhead: Bool

    /// With `requestsAtOnce`, the first value is asked for before a source such as `share()` starts.
    @inlinable init<P: Publisher<Output, Failure>>(_ publisher: P, requestsAtOnce: Bool = false) {
        hasRequestedAhead = requestsAtOnce
        if requestsAtOnce { inbox.inlet.request(.max(1)) } else { inbox.inlet.send(QueueMark(.loop)) }
        publisher.subscribe(inbox)
    }

    deinit {
        inbox.inlet.cancel()
        inbox.backlog.cancel()
    }

    /// Swift 6.3 crashes in a client if this is always inlined.
    @inlinable func next(isolation: isolated (any Actor)?) async throws(Failure) -> Output? {
        var hasRequested = hasRequestedAhead
        while !Task.isCancelled {
            switch inbox.poll(hasRequested: hasRequested) {
            case (.value(let value)?, _):
                inbox.backlog.noteProgress()
                return value
            case (.completion(.finished)?, _): return nil
            case (.completion(.failure(let error))?, _): throw error
            case (nil, 0): await inbox.waitForEvent(isolation: isolation)
            case (nil, let owed):
                hasRequested = true
                inbox.inlet.request(.max(owed))
            }
        }
        // A value that was taken for this call is gone from its source, so the caller gets it all the same.
        let last = stop()
        return hasRequested ? last : nil
    }

    /// Returns the oldest value that has come.
    @usableFromInline func stop() -> Output? {
        inbox.inlet.cancel()
        inbox.backlog.cancel()
        var arrived = RingBuffer<Output>()
        inbox.update {
            arrived = inbox.values.takeAll()
            inbox.isStopped = true
            if inbox.completion == nil { inbox.completion = .finished }
        }
        return arrived.first
    }
}
