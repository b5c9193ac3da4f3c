/// The core of every subject: delivers each value to all subscribers, one sender at a time.
///
/// The lock guards the history and the failure.
@usableFromInline final class Broadcaster<Output, Failure: Error>: Audience, @unchecked Sendable {
    @usableFromInline let historyLimit: Int
    @usableFromInline @exclusivity(unchecked) var newest: Output?
    /// The history before `newest`.
    @usableFromInline @exclusivity(unchecked) var earlier: RingBuffer<Output>
    @usableFromInline @exclusivity(unchecked) var failure: (any Error)?

    /// Keeps the newest `historyLimit` values for later subscribers, starting with `initial`.
    @inlinable init(historyLimit: Int = 0, initial: Output? = nil) {
        self.historyLimit = historyLimit
        newest = initial
        earlier = RingBuffer()
        super.init(startsUpstreams: historyLimit > 0)
    }

    /// The newest value of a broadcaster that was made with an initial one.
    @inlinable var value: Output { lock.withLock { newest.unsafelyUnwrapped } }

    /// It no longer changes once the subject has completed.
    @inlinable var completion: Subscribers.Completion<Failure> { failure.map { .failure($0 as! Failure) } ?? .finished }

    // MARK: Sending

    /// Sends through a broadcaster without history.
    @inlinable @inline(__always) func send(_ value: Output) {
        guard gate.enter() else { return handOver(value) }
        deliver(value)
        leave()
    }

    /// Stores and sends `value`. After the completion it is not sent, and is stored only with `storesLate`.
    @inlinable @inline(__always) func storeAndSend(_ value: Output, storesLate: Bool = false) {
        var displaced: Output?
        let isNow = takePlace(ownsGate: gate.enter()) {
            if storesLate || !isCompleted { displaced = remember(value) }
            return !isCompleted
        } later: {
            { self.deliver(value) }
        }
        if isNow {
            deliver(value)
            leave()
        }
        release(displaced)
    }

    @inlinable func send(completion: Subscribers.Completion<Failure>) {
        let isNow = takePlace(ownsGate: gate.enter()) {
            guard !isCompleted else { return false }
            isCompleted = true
            failure = completion.error
            return true
        } later: {
            completeMembers
        }
        guard isNow else { return }
        completeMembers()
        leave()
    }

    @inlinable @inline(never) func handOver(_ value: Output) {
        _ = takePlace(ownsGate: false) {
            true
        } later: {
            { self.deliver(value) }
        }
    }

    /// Call it under the lock. Returns the value that had to make room.
    @inlinable @inline(__always) func remember(_ value: Output) -> Output? {
        let previous = exchange(&newest, with: value)
        guard historyLimit > 1, let previous else { return previous }
        let displaced = earlier.count < historyLimit - 1 ? nil : earlier.popFirst()
        earlier.append(previous)
        return displaced
    }

    /// Call it as the owner of the gate. Nobody else changes the list, and this thread's changes go to the backlog.
    @inlinable @inline(__always) func deliver(_ value: Output) {
        var next = first
        while let reference = next {
            next = reference.visit { member in
                if member.demand.take() {
                    member.demand.add(own(member, as: Member<Output>.self).deliver(member, value))
                }
                return member.next
            }
        }
    }

    // MARK: Subscribing

    /// Attaches a subscriber that misses whatever it has not requested, and that keeps `owner` alive.
    @inlinable @inline(__always) func attach<S: Subscriber<Output, Failure>>(_ subscriber: S, owner: AnyObject?) {
        welcome(subscriber, as: Member.of(subscriber, in: self, owner: owner))
    }

    /// A function of its own borrows both, where inlined code would retain them several times.
    @inlinable @inline(never) func welcome(_ subscriber: some Subscriber, as member: SubjectSubscription) {
        enrol(member)
        subscriber.receive(subscription: member as Link)
        member.open()
    }

    /// Attaches a subscriber that gets the history first, and for which the newest unrequested values are kept.
    ///
    /// An outlet of its own holds them. That lets it catch up, even inside a delivery, without the subject's gate.
    @inlinable @inline(__always) func attachWithHistory<S: Subscriber<Output, Failure>>(
        _ subscriber: S, owner: AnyObject?, replaysAfterCompletion: Bool = false
    ) {
        enrolWithHistory(.wrapping(subscriber), owner: owner, replaysAfterCompletion: replaysAfterCompletion).open()
    }

    /// Returns the subscriber's outlet, which is yet to be opened. It calls no user code.
    @inlinable func enrolWithHistory(
        _ receiver: Receiver<Output, Failure>, owner: AnyObject?, replaysAfterCompletion: Bool = false
    ) -> Outlet<Output, Failure> {
        let outlet = Outlet("subject", receiver: receiver)
        let relay = HistoryRelay(outlet, limit: historyLimit, isPatient: replaysAfterCompletion)
        let member = Member.of(relay, in: self, owner: owner)
        member.demand.add(.unlimited)
        member.open()
        outlet.add(member)
        enrol(member) {
            guard !isCompleted || replaysAfterCompletion, let newest else { return }
            if !earlier.isEmpty { outlet.held = earlier }
            outlet.held.append(newest)
            outlet.startHolding(outlet.held.count)
        }
        return outlet
    }
}

/// Passes what a subject with history sends to one subscriber's outlet.
@usableFromInline struct HistoryRelay<Input, Failure: Error>: Subscriber {
    @usableFromInline let outlet: Outlet<Input, Failure>
    @usableFromInline let limit: Int
    @usableFromInline let isPatient: Bool

    @inlinable init(_ outlet: Outlet<Input, Failure>, limit: Int, isPatient: Bool) {
        self.outlet = outlet
        self.limit = limit
        self.isPatient = isPatient
    }

    @inlinable var combineIdentifier: CombineIdentifier { outlet.combineIdentifier }

    @inlinable func receive(subscription: any Subscription) {}

    @inlinable func receive(_ input: Input) -> Subscribers.Demand {
        outlet.withTurn { outlet.emit(input, keepingNewest: limit) }
        return .none
    }

    @inlinable func receive(completion: Subscribers.Completion<Failure>) {
        outlet.send(completion: completion, isPatient: isPatient)
    }
}
