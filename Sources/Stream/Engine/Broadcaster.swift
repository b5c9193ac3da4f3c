/// The core of every subject: delivers each value to all subscribers, one sender at a time.
///
/// The lock guards the members, the history, the completion and the upstreams. The gate guards `handedOver`.
@usableFromInline final class Broadcaster<Output, Failure: Error>: @unchecked Sendable {

    /// In order of subscription. A cancelled member leaves a gap until gaps make up half of the list.
    @usableFromInline typealias Audience = ContiguousArray<Member?>

    @usableFromInline final class Member {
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

    /// Keeps the newest `historyLimit` values for later subscribers, starting with `initial`.
    @inlinable init(historyLimit: Int = 0, initial: Output? = nil) {
        self.historyLimit = historyLimit
        if let initial { history.append(initial) }
    }

    deinit { upstreams.cancel() }

    // MARK: Sending

    @inlinable @inline(__always) func send(_ value: Output) {
        let ownsGate: Bool = gate.enter()
        let audience: Audience = admit(value)
        guard ownsGate else { return handOver(value, for: audience) }
        deliver(value, to: audience)
        leave()
    }

    @usableFromInline func send(completion: Subscribers.Completion<Failure>) {
        inOrder { _ in
            var audience: Audience = []
            lock.withLock {
                guard self.completion == nil else { return }
                self.completion = completion
                swap(&audience, &members)
            }
            return audience
        } deliver: { [upstreams] audience in
            upstreams.cancel()
            for case let member? in audience { member.ticket.complete { member.onCompletion(completion) } }
        }
    }

    /// Calls `admit` and takes a place in the order of deliveries, as one step. `deliver` runs when that place is due.
    ///
    /// `send` takes the same steps without the closures, which would be allocated for every value.
    func inOrder(admit: (_ isDelayed: Bool) -> Audience, deliver: @escaping (Audience) -> Void) {
        let ownsGate: Bool = gate.enter()
        let audience: Audience = admit(!ownsGate)
        guard ownsGate else { return handedOver.append { deliver(audience) } }
        deliver(audience)
        leave()
    }

    @usableFromInline func handOver(_ value: Output, for audience: Audience) {
        handedOver.append { self.deliver(value, to: audience) }
    }

    @inlinable @inline(__always) func leave() {
        if !handedOver.isEmpty || !gate.leaveIfUndisturbed() { drainAndLeave() }
    }

    /// Records `value`, and returns those who were subscribed at that moment.
    @inlinable @inline(__always) func admit(_ value: Output) -> Audience {
        historyLimit == 0 ? lock.copy(members) : admitToHistory(value)
    }

    @usableFromInline func admitToHistory(_ value: Output) -> Audience {
        let (audience, displaced): (Audience, Output?) = lock.withLock {
            guard completion == nil else { return ([], nil) }
            return (members, remember(value))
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

    @inlinable @inline(__always) func deliver(_ value: Output, to audience: Audience) {
        // The audience keeps its members alive, so they are read without being retained one by one.
        audience.withUnsafeBufferPointer { members in
            members.withMemoryRebound(to: Unmanaged<Member>?.self) { members in
                for case let member? in members {
                    member._withUnsafeGuaranteedRef { member in
                        if member.ticket.demand.take() { member.ticket.demand.add(member.onValue(value)) }
                    }
                }
            }
        }
    }

    @usableFromInline func drainAndLeave() {
        repeat {
            while !handedOver.isEmpty { handedOver.popFirst()?() }
        } while !gate.leave()
    }

    // MARK: Subscribing

    /// Attaches a subscriber that misses whatever it has not requested.
    @inlinable func attach<S: Subscriber<Output, Failure>>(_ subscriber: S) {
        let ticket: SubjectSubscription = makeTicket()
        let member: Member = Member(
            ticket: ticket, onValue: { subscriber.receive($0) }, onCompletion: { subscriber.receive(completion: $0) })
        if let completion: Subscribers.Completion<Failure> = lock.withLock({ enrol(member) }) {
            return subscriber.receiveOnly(completion)
        }
        subscriber.receive(subscription: ticket)
        ticket.open()
    }

    /// Attaches a subscriber that gets the history first, and for which the newest unrequested values are kept.
    ///
    /// An outlet of its own holds them. That lets it catch up, even inside a delivery, without the subject's gate.
    func attachWithHistory<S: Subscriber<Output, Failure>>(_ subscriber: S, replaysAfterCompletion: Bool) {
        let outlet: Outlet<Output, Failure> = Outlet(subscriber)
        let ticket: SubjectSubscription = makeTicket()
        let member: Member = Member(ticket: ticket) { [historyLimit] value in
            outlet.withTurn { outlet.emit(value, keepingNewest: historyLimit) }
            return .none
        } onCompletion: { completion in
            outlet.withTurn { outlet.end(completion, isPatient: replaysAfterCompletion) }
        }
        ticket.open()
        ticket.request(.unlimited)
        let ending: Subscribers.Completion<Failure>? = lock.withLock {
            if completion == nil || replaysAfterCompletion {
                // Nobody else can reach the outlet yet, and it has no demand, so this calls no user code.
                outlet.withTurn { for value in history.elements { outlet.emit(value) } }
            }
            return enrol(member)
        }
        outlet.inlets.onClose { ticket.cancel() }
        if let ending { member.onCompletion(ending) }
        outlet.open()
    }

    @inlinable func makeTicket() -> SubjectSubscription {
        SubjectSubscription(upstreams: upstreams) { self.remove($0) }
    }

    /// Call it under the lock. Returns the completion instead, if the subject has had one.
    @inlinable func enrol(_ member: Member) -> Subscribers.Completion<Failure>? {
        guard completion == nil else { return completion }
        member.ticket.position = members.count
        members.append(member)
        return nil
    }

    @inlinable func remove(_ ticket: SubjectSubscription) {
        let removed: Member? = lock.withLock {
            guard completion == nil else { return nil }
            if ticket.position == members.count - 1 { return members.removeLast() }
            let member: Member? = members[ticket.position].take()
            gaps += 1
            if gaps * 2 > members.count { closeGaps() }
            return member
        }
        release(removed)
    }

    @usableFromInline func closeGaps() {
        members = Audience(members.lazy.filter { $0 != nil })
        for (position, member) in members.enumerated() { member?.ticket.position = position }
        gaps = 0
    }
}
