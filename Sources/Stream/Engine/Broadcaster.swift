/// The core of every subject: delivers each value to all subscribers, one sender at a time.
///
/// The lock guards the members, the history, the completion and the upstreams. The gate guards `handedOver`.
@usableFromInline final class Broadcaster<Output, Failure: Error>: @unchecked Sendable {
    @usableFromInline typealias Event = Subscribers.Event<Output, Failure>
    /// In order of subscription. A cancelled member leaves a gap until gaps make up half of the list.
    @usableFromInline typealias Audience = ContiguousArray<Member?>

    @usableFromInline struct Member {
        @usableFromInline let ticket: SubjectSubscription
        @usableFromInline let receive: (Event) -> Subscribers.Demand

        @inlinable init(ticket: SubjectSubscription, receive: @escaping (Event) -> Subscribers.Demand) {
            self.ticket = ticket
            self.receive = receive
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

    @inlinable func send(_ value: Output) {
        inOrder { _ in
            admit(value)
        } deliver: { [self] audience in
            deliver(value, to: audience)
        }
    }

    @inlinable func send(completion: Subscribers.Completion<Failure>) {
        inOrder { _ in
            lock.withLock {
                var audience: Audience = []
                guard self.completion == nil else { return audience }
                self.completion = completion
                swap(&audience, &members)
                return audience
            }
        } deliver: { [upstreams] audience in
            upstreams.cancel()
            for case let member? in audience { member.ticket.complete { _ = member.receive(.completion(completion)) } }
        }
    }

    /// Calls `admit` and takes a place in the order of deliveries, as one step. `deliver` runs when that place is due.
    @inlinable @inline(__always) func inOrder(
        admit: (_ isDelayed: Bool) -> Audience, deliver: @escaping (Audience) -> Void
    ) {
        guard gate.enter() else {
            let audience: Audience = admit(true)
            return handedOver.append { deliver(audience) }
        }
        deliver(admit(false))
        if !handedOver.isEmpty || !gate.leaveIfUndisturbed() { drainAndLeave() }
    }

    /// Records `value`, and returns those who were subscribed at that moment.
    @inlinable @inline(__always) func admit(_ value: Output) -> Audience {
        guard historyLimit > 0 else { return lock.withLock { members } }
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
        for case let member? in audience where member.ticket.demand.take() {
            member.ticket.demand.add(member.receive(.value(value)))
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
        let member: Member = Member(ticket: ticket) { event in
            switch event {
            case .value(let value): return subscriber.receive(value)
            case .completion(let completion): subscriber.receive(completion: completion)
            }
            return .none
        }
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
        let member: Member = Member(ticket: ticket) { [historyLimit] event in
            outlet.withTurn {
                switch event {
                case .value(let value): outlet.emit(value, keepingNewest: historyLimit)
                case .completion(let completion): outlet.end(completion, isPatient: replaysAfterCompletion)
                }
            }
            return .none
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
        if let ending { _ = member.receive(.completion(ending)) }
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
