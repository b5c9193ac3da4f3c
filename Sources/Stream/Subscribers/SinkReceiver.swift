import Synchronization

/// The subscriber behind `sink` and `assign`. It is its own receiver, so it takes one allocation whatever it follows.
@_fixed_layout @usableFromInline
final class SinkReceiver<Input, Failure: Error>: Receiver<Input, Failure>, Subscriber, FiniteWork, @unchecked Sendable {
    @usableFromInline typealias Completion = Subscribers.Completion<Failure>

    // `uses` protects the closures: it counts the calls in progress, and the last one out of a closed sink frees them.
    // Both flags make it negative, which the processor tests for free.
    @inlinable static var closed: Int { .min }
    @inlinable static var freed: Int { .min / 2 }

    @usableFromInline let uses = Atomic(0)
    @usableFromInline let probe: ActorProbe
    @usableFromInline @exclusivity(unchecked) var onValue: Seat<Callback<Input>>
    @usableFromInline @exclusivity(unchecked) var onCompletion: Callback<Completion>?
    /// The calls that are queued for the actor, or running there.
    @usableFromInline let queuedCalls = Atomic(0)

    /// Guards the three variables below it.
    @usableFromInline let lock = Lock()
    @usableFromInline @exclusivity(unchecked) var takesSubscription = true
    @usableFromInline @exclusivity(unchecked) var upstream: Link?
    /// They are made for the first call that has to wait.
    @usableFromInline @exclusivity(unchecked) var queue: (calls: ActorQueue, backlog: Backlog)?

    /// Creates a sink whose closures run on their actor, if they have one.
    @inlinable @inline(__always) convenience init(
        receiveCompletion: @escaping @isolated(any) (Completion) -> Void,
        receiveValue: @escaping @isolated(any) (Input) -> Void, caller: (any Actor)? = nil
    ) {
        let actor = receiveValue.isolation ?? receiveCompletion.isolation
        var onCompletion = Callback(assumingIsolationOf: receiveCompletion)
        if let other = receiveCompletion.isolation, other !== actor { onCompletion = onCompletion.hopping(to: other) }
        self.init(
            on: actor, or: caller, onValue: Callback(assumingIsolationOf: receiveValue), onCompletion: onCompletion)
    }

    /// Creates a sink that calls plain closures on `actor`.
    @inlinable @inline(__always)
    init(
        on actor: (any Actor)?, or caller: (any Actor)? = nil, onValue: Callback<Input>,
        onCompletion: Callback<Completion>? = nil
    ) {
        probe = ActorProbe(actor, or: caller)
        (self.onValue, self.onCompletion) = (.taken(onValue), onCompletion)
        super.init(as: SinkReceiver.self)
    }

    @inlinable convenience init(
        on actor: (any Actor)?, _ onValue: @escaping (Input) -> Void, onCompletion: ((Completion) -> Void)? = nil
    ) {
        self.init(on: actor, onValue: Callback(onValue), onCompletion: onCompletion.map(Callback.init))
    }

    @inlinable @inline(never) static func calling(
        _ onValue: @escaping @isolated(any) (Input) -> Void, from caller: (any Actor)?
    ) -> SinkReceiver {
        SinkReceiver(on: onValue.isolation, or: caller, onValue: Callback(assumingIsolationOf: onValue))
    }

    @inlinable @inline(__always)
    func subscribe(to publisher: some Publisher<Input, Failure>, from caller: (any Actor)?) -> AnyCancellable {
        probe.trust(caller)
        publisher.subscribe(self)
        probe.trust(nil)
        return AnyCancellable(watching: self)
    }

    // MARK: Signals

    @inlinable @inline(__always) func receive(subscription: any Subscription) {
        lock.lock()
        let isFirst = exchange(&takesSubscription, with: false)
        if isFirst { upstream = .to(subscription) }
        lock.unlock()
        if isFirst { subscription.request(.unlimited) } else { subscription.cancel() }
    }

    @inlinable @inline(__always) func receive(_ input: Input) -> Subscribers.Demand {
        if enter(), !probe.hasActor { call(input) } else { receiveOnActor(input) }
        leave()
        return .none
    }

    @inlinable func receive(completion: Completion) {
        release(detach(cancelling: false))
        whileOpen {
            if !probe.hasActor || isClear { deliver(completion) } else { enqueue { self.deliver(completion) } }
        }
    }

    @usableFromInline var isOver: Bool { uses.load(ordering: .relaxed) < 0 }

    @usableFromInline func cancel() {
        // Counted as a use, so that the queue is closed only once its source can no longer refill it.
        _ = enter()
        silence()
        detach(cancelling: true)?.cancel()
        closeQueue()
        leave()
    }

    @usableFromInline @inline(__always) func detach(cancelling: Bool) -> Link? {
        lock.lock()
        defer { lock.unlock() }
        takesSubscription = false
        guard let link = upstream.take() else { return nil }
        // A value may be on its way already, and must find its way back.
        if cancelling, link.takesBack { upstream = link }
        return link
    }

    @inlinable @inline(__always) func call(_ input: Input) { onValue.withOccupant { $0.body(input) } }

    @inlinable func deliver(_ completion: Completion) {
        if silence() { onCompletion?.body(completion) }
    }

    // MARK: The actor

    @inlinable var hasBacklog: Bool { queuedCalls.load(ordering: .acquiring) > 0 }
    /// Whether a closure may run here and now: the caller is on the actor, and nothing is ahead.
    @inlinable @inline(__always) var isClear: Bool { !hasBacklog && probe.isCurrent }

    @inlinable @inline(never) func receiveOnActor(_ input: Input) {
        if uses.load(ordering: .relaxed) >= 0, isClear { call(input) } else { enqueueOrGiveBack(input) }
    }

    /// Out of line, so that the usual path retains nothing for it.
    @inlinable @inline(never) func enqueueOrGiveBack(_ input: Input) {
        if isOver { lock.withLock { upstream }?.giveBack() } else { enqueue { self.call(input) } }
    }

    /// Runs `work` on the actor, unless the sink has closed by then.
    @usableFromInline func enqueue(_ work: @escaping () -> Void) {
        guard let actor = probe.actor else { return work() }
        queuedCalls.wrappingAdd(1, ordering: .relaxed)
        let (calls, backlog, newReader): (ActorQueue, Backlog, Link?) = lock.withLock {
            let made = queue ?? (ActorQueue(), Backlog("a sink on an actor", .scheduled))
            return (made.calls, made.backlog, exchange(&queue, with: made) == nil ? upstream : nil)
        }
        backlog.add()
        newReader?.heed(backlog)
        guard calls.post(Job(work)) else { return }
        startTask(on: actor) {
            calls.drain {
                self.whileOpen($0.body)
            } didHandle: { count in
                // In this order a source that goes on queues its values, and other work gets its turns on the actor.
                backlog.remove(count)
                self.queuedCalls.wrappingSubtract(count, ordering: .releasing)
            }
        }
    }

    @inline(__always) private func closeQueue() {
        guard probe.hasActor, let queue = lock.withLock({ queue }) else { return }
        queue.calls.cancel()
        queue.backlog.cancel()
    }

    // MARK: Uses of the closures

    @inlinable func whileOpen(_ body: () -> Void) {
        if enter() { body() }
        leave()
    }

    /// Returns whether the sink is open. Call `leave` either way.
    @inlinable @inline(__always) func enter() -> Bool { uses.wrappingAdd(1, ordering: .acquiring).newValue >= 0 }

    @inlinable @inline(__always) func leave() {
        if uses.wrappingAdd(-1, ordering: .releasing).newValue < 0 { freeIfUnused() }
    }

    /// Returns true for the call that closes the sink.
    @discardableResult @inlinable @inline(__always) func silence() -> Bool {
        let before = uses.bitwiseOr(Self.closed, ordering: .releasing).oldValue
        if before == 0 { freeIfUnused() }
        return before >= 0
    }

    @usableFromInline @inline(never) func freeIfUnused() {
        guard uses.compareExchange(expected: Self.closed, desired: Self.freed, ordering: .acquiring).exchanged else {
            return
        }
        // A call that was under way at the cancel may have made the queue since.
        closeQueue()
        onValue = .vacant()
        onCompletion = nil
    }
}

extension Callback {
    /// For a completion closure on another actor than the values' one, which makes a second hop after the last value.
    @usableFromInline func hopping(to actor: any Actor) -> Callback {
        Callback { input in
            if ActorProbe(actor).isCurrent { body(input) } else { ActorQueue().enqueue(on: actor) { body(input) } }
        }
    }
}
