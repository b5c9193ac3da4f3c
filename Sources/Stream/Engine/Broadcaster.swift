import Synchronization

/// The core of every subject: delivers each value to all subscribers, one sender at a time.
///
/// The lock guards the members, the history, the completion and the upstreams. The gate guards `handedOver` and
/// `regulars`.
@usableFromInline final class Broadcaster<Output, Failure: Error>: @unchecked Sendable {

    /// In order of subscription. A cancelled member leaves a gap until gaps make up half of the list.
    @usableFromInline typealias Audience = ContiguousArray<Member?>

    @usableFromInline struct Member {
        @usableFromInline let ticket: SubjectSubscription
        @usableFromInline let onValue: (Output) -> Subscribers.Demand
        @usableFromInline let onCompletion: (Subscribers.Completion<Failure>) -> Void

        @inlinable init(
            ticket: SubjectSubscription, onValue: @escaping (Output) -> Subscribers.Demand,
            onCompletion: @escaping (Subscribers.Completion<Failure>) -> Void
        ) {
            self.ticket = ticket
            self.onValue = onValue
            self.onCompletion = onCompletion
        }

        @inlinable @inline(__always) func offer(_ value: Output) {
            if ticket.demand.take() { ticket.demand.add(onValue(value)) }
        }

        /// It changes nothing, but with sole access the optimizer does not retain the member's parts first.
        @inlinable @inline(__always) mutating func offerInPlace(_ value: Output) { offer(value) }
    }

    @usableFromInline let gate: Gate = Gate()
    @usableFromInline let lock: Lock = Lock()
    @usableFromInline let upstreams: SubjectUpstreams = SubjectUpstreams()
    @usableFromInline let historyLimit: Int
    @usableFromInline @exclusivity(unchecked) var members: Audience = []
    @usableFromInline @exclusivity(unchecked) var gaps: Int = 0
    @usableFromInline @exclusivity(unchecked) var history: RingBuffer<Output> = RingBuffer()
    @usableFromInline @exclusivity(unchecked) var completion: Subscribers.Completion<Failure>?
    /// The deliveries of senders that borrowed the gate.
    @usableFromInline @exclusivity(unchecked) var handedOver: RingBuffer<() -> Void> = RingBuffer()

    /// A copy of the members that a sender reads with no lock. It is valid while `stability` is `copied`.
    @usableFromInline @exclusivity(unchecked) var regulars: UnsafeMutableBufferPointer<Member> =
        UnsafeMutableBufferPointer(start: nil, count: 0)
    /// It changes under the lock.
    @usableFromInline let stability: Atomic<AudienceStability> = Atomic(.changed)

    /// Keeps the newest `historyLimit` values for later subscribers, starting with `initial`.
    @inlinable init(historyLimit: Int = 0, initial: Output? = nil) {
        self.historyLimit = historyLimit
        if let initial { history.append(initial) }
    }

    deinit {
        dropRegulars()
        upstreams.cancel()
    }

    @inlinable @inline(__always) func send(_ value: Output) {
        guard gate.enter() else { return handOver(value) }
        if stability.load(ordering: .relaxed) == .copied {
            let members: UnsafeMutableBufferPointer<Member> = regulars
            for index in members.indices { members[index].offerInPlace(value) }
        } else {
            admitAndDeliver(value)
        }
        leave()
    }

    @usableFromInline func send(completion: Subscribers.Completion<Failure>) {
        inOrder { _ in
            var audience: Audience = []
            lock.withLock {
                guard self.completion == nil else { return }
                self.completion = completion
                swap(&audience, &members)
                stability.store(.changed, ordering: .relaxed)
            }
            // The owner of the gate then drops the regulars as it leaves.
            _ = gate.enterOrNudge()
            return audience
        } deliver: { [upstreams] audience in
            upstreams.cancel()
            for case let member? in audience { member.ticket.complete { member.onCompletion(completion) } }
        }
    }

    /// Calls `admit` and takes a place in the order of deliveries, as one step. `deliver` runs when that place is due.
    ///
    /// `send` takes the same steps without the closures, which would be allocated for every value.
    @inlinable @inline(__always) func inOrder(
        admit: (_ isDelayed: Bool) -> Audience, deliver: @escaping (Audience) -> Void
    ) {
        let ownsGate: Bool = gate.enter()
        let audience: Audience = admit(!ownsGate)
        guard ownsGate else { return handedOver.append { deliver(audience) } }
        deliver(audience)
        leave()
    }

    @inlinable @inline(never) func handOver(_ value: Output) {
        let audience: Audience = admit(value)
        handedOver.append { self.deliver(value, to: audience) }
    }

    @inlinable @inline(__always) func leave() {
        if !handedOver.isEmpty || !gate.leaveIfUndisturbed() { drainAndLeave() }
    }

    /// Records `value`, and returns those who were subscribed at that moment.
    @inlinable func admit(_ value: Output) -> Audience {
        let (audience, displaced): (Audience, Output?) = lock.withLock {
            guard completion == nil else { return ([], nil) }
            return (members, historyLimit == 0 ? nil : remember(value))
        }
        release(displaced)
        return audience
    }

    /// Call it under the lock. Returns the value that had to make room.
    @inlinable func remember(_ value: Output) -> Output? {
        let displaced: Output? = history.count < historyLimit ? nil : history.popFirst()
        history.append(value)
        return displaced
    }

    @inlinable func deliver(_ value: Output, to audience: Audience) {
        for member in audience { member?.offer(value) }
    }

    @usableFromInline @inline(never) func drainAndLeave() {
        repeat {
            if stability.load(ordering: .relaxed) != .copied { dropRegulars() }
            while !handedOver.isEmpty { handedOver.popFirst()?() }
        } while !gate.leave()
    }
}
