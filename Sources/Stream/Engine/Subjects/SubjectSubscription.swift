import Synchronization

/// One subscriber's place in a subject. A subject cannot wait, so a mark that it follows counts as unlimited demand.
///
/// A subclass holds the subscriber inline, and the closures know its type. The audience's gate guards the variables.
@_fixed_layout @usableFromInline class SubjectSubscription: Link, @unchecked Sendable {
    @usableFromInline let demand: AtomicDemand
    /// Releases the subscriber, after giving it the completion if the flag is set.
    @usableFromInline let dismiss: (SubjectSubscription, _ completes: Bool) -> Void
    /// Whether `receive(subscription:)` has returned or the completion has come. The later of the two delivers that.
    @usableFromInline let isWelcomedOrCompleted = Atomic(false)
    @usableFromInline let audience: Audience
    /// The subject, which its subscribers keep alive.
    @usableFromInline @exclusivity(unchecked) final var owner: AnyObject?
    /// It is above zero until the subscription is among the members. The audience's lock guards it, and till then the links.
    @usableFromInline @exclusivity(unchecked) final var newcomerNumber = 0
    /// Its place in the chain of backlogs. The audience's lock guards it.
    @usableFromInline @exclusivity(unchecked) final var backlog: Link?
    @usableFromInline @exclusivity(unchecked) final var next: ListReference<SubjectSubscription>?
    @usableFromInline @exclusivity(unchecked) final var previous: ListReference<SubjectSubscription>?

    @inlinable @inline(__always)
    init(of audience: Audience, owner: AnyObject?, balance: Int, dismiss: @escaping (SubjectSubscription, Bool) -> Void)
    {
        demand = AtomicDemand(balance)
        self.audience = audience
        self.owner = owner
        self.dismiss = dismiss
    }

    @usableFromInline override final var sources: [any Inspectable] { [audience] }
    @usableFromInline override var sourceKind: SourceKind { demand.isUnlimited ? .hasty : .paced }

    @usableFromInline override func request(_ added: Subscribers.Demand) {
        guard added != .none else { return }
        demand.add(added)
        audience.startUpstreams()
    }

    @usableFromInline override final func mark(_ mark: QueueMark) {
        if audience.role.overdraws(for: mark) { request(.unlimited) }
    }

    @usableFromInline override final func heed(_ backlog: Backlog) { audience.heed(backlog, of: self) }

    @usableFromInline override func cancel() { leaveAudience() }

    @usableFromInline final func leaveAudience() { if demand.close() { audience.remove(self) } }

    /// Hands the subscription over. A function of its own borrows both, where inlined code would retain them several times.
    @inlinable @inline(never) final func welcome(_ subscriber: some Subscriber) {
        subscriber.receive(subscription: self as Link)
        completeIfSecond()
        audience.reconsiderPause()
    }

    /// Only the call that closes `demand` leads here, once it is off the list.
    final func leave(completes: Bool) {
        dismiss(self, completes)
        audience.forgetBacklog(of: self)
        owner = nil
    }

    /// A subject that has completed calls it, once it has taken this off the list or has never put it there.
    @usableFromInline final func completeIfSecond() {
        if isWelcomedOrCompleted.exchange(true, ordering: .acquiringAndReleasing), demand.close() {
            leave(completes: true)
        }
    }
}

/// The subscription to a subject of `Input`.
@usableFromInline class Member<Input>: SubjectSubscription, @unchecked Sendable {
    @usableFromInline let deliver: (SubjectSubscription, Input) -> Subscribers.Demand

    @inlinable @inline(__always) init(
        of audience: Audience, owner: AnyObject?, balance: Int = 0,
        deliver: @escaping (SubjectSubscription, Input) -> Subscribers.Demand,
        dismiss: @escaping (SubjectSubscription, Bool) -> Void
    ) {
        self.deliver = deliver
        super.init(of: audience, owner: owner, balance: balance, dismiss: dismiss)
    }

    @inlinable @inline(__always) static func of<S: Subscriber>(
        _ subscriber: S, in broadcaster: Broadcaster<Input, S.Failure>, owner: AnyObject?
    ) -> SubjectSubscription where S.Input == Input {
        Holder<Seat<S>>(.taken(subscriber), of: broadcaster, owner: owner) { member, value in
            own(member, as: Holder<Seat<S>>.self).slot.withOccupant { $0.receive(value) }
        } dismiss: { member, completes in
            let subscriber = own(member, as: Holder<Seat<S>>.self).slot.take()
            guard completes else { return }
            subscriber?.receive(
                completion: own(member.audience, as: Broadcaster<Input, S.Failure>.self).completion)
        }
    }

    /// It is generic over the seat as a whole, so that its `deinit` has no type to look up.
    @usableFromInline final class Holder<Slot>: Member, @unchecked Sendable {
        @usableFromInline @exclusivity(unchecked) var slot: Slot

        @inlinable @inline(__always) init(
            _ slot: Slot, of audience: Audience, owner: AnyObject?,
            deliver: @escaping (SubjectSubscription, Input) -> Subscribers.Demand,
            dismiss: @escaping (SubjectSubscription, Bool) -> Void
        ) {
            self.slot = slot
            super.init(of: audience, owner: owner, deliver: deliver, dismiss: dismiss)
        }
    }
}
