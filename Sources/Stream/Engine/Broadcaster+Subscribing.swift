extension Broadcaster {
    /// Attaches a subscriber that misses whatever it has not requested.
    @inlinable func attach<S: Subscriber<Output, Failure>>(_ subscriber: S) {
        let ticket: SubjectSubscription = makeTicket()
        let shared: Shared<S> = Shared(subscriber)
        let member: Member = Member(
            ticket: ticket, onValue: { shared.value.receive($0) },
            onCompletion: { shared.value.receive(completion: $0) })
        if let completion: Subscribers.Completion<Failure> = changeMembers({ enrol(member) }) {
            return subscriber.receiveOnly(completion)
        }
        subscriber.receive(subscription: ticket)
        ticket.open()
    }

    /// Attaches a subscriber that gets the history first, and for which the newest unrequested values are kept.
    ///
    /// An outlet of its own holds them. That lets it catch up, even inside a delivery, without the subject's gate.
    @inlinable func attachWithHistory<S: Subscriber<Output, Failure>>(_ subscriber: S, replaysAfterCompletion: Bool) {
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
        let ending: Subscribers.Completion<Failure>? = changeMembers {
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
        let removed: Member? = changeMembers {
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
