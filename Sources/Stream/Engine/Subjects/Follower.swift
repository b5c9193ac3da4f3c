/// The subscription to a subject with history. The subject sends it everything, and it holds what is not yet requested.
///
/// Its own gate guards the variables. That lets it catch up, even inside a delivery, without the subject's gate. It is
/// generic over its seat and its queue as wholes, so that its `deinit` has no type to look up.
@_fixed_layout @usableFromInline final class Follower<Input, Slot, Queue>: Member<Input>, @unchecked Sendable {
    @usableFromInline let gate = Gate()
    /// What the subscriber has requested.
    @usableFromInline let wanted = AtomicDemand()
    @usableFromInline let heldCount = Tally()
    @usableFromInline let drain: (SubjectSubscription) -> Void
    @usableFromInline @exclusivity(unchecked) var slot: Slot
    @usableFromInline @exclusivity(unchecked) var held: Queue
    /// Whether the completion waits behind the held values.
    @usableFromInline @exclusivity(unchecked) var isEnding = false

    @inlinable @inline(__always)
    init<S: Subscriber>(_ subscriber: S, of replayer: Replayer<Input, S.Failure>, owner: AnyObject?)
    where S.Input == Input, Slot == Seat<S>, Queue == ShortQueue<Input> {
        drain = { own($0, as: Follower.self).deliverHeld() }
        (slot, held) = (.taken(subscriber), ShortQueue())
        super.init(of: replayer, owner: owner, balance: .max) { member, value in
            own(member, as: Follower.self).send(value)
            return .none
        } dismiss: { member, completes in
            if completes { own(member, as: Follower.self).change { $0.isEnding = true } }
        }
    }

    @usableFromInline override var isOver: Bool { wanted.isClosed }
    @usableFromInline override var sourceKind: SourceKind { wanted.isUnlimited ? .hasty : .paced }

    @usableFromInline override var status: Status {
        Status("subject", holding: heldCount.value, heldCount.value > 0 && wanted.count == 0 ? "waits for demand" : nil)
    }

    @usableFromInline override func request(_ added: Subscribers.Demand) {
        guard added != .none else { return }
        wanted.add(added)
        gate.drain { drain(self) }
    }

    @usableFromInline override func cancel() {
        guard wanted.close() else { return }
        leaveAudience()
        gate.drain { drain(self) }
    }

    /// Makes a change in a turn, and delivers what that sets free.
    @inlinable func change(_ change: (Follower) -> Void) {
        let ownsGate = gate.enter()
        change(self)
        if ownsGate || gate.enterOrNudge() { gate.leave { drain(self) } }
    }

    @inlinable @inline(__always) func send<S: Subscriber>(_ value: Input)
    where S.Input == Input, Slot == Seat<S>, Queue == ShortQueue<Input> {
        guard gate.enterIfFree() else { return change { $0.hold(value) } }
        if heldCount.value == 0, wanted.take() {
            wanted.add(slot.withOccupant { $0.receive(value) })
            if gate.leaveIfUndisturbed() { return }
        } else {
            hold(value)
        }
        gate.leave { drain(self) }
    }

    @inlinable @inline(never) func hold(_ value: Input) where Queue == ShortQueue<Input> {
        held.append(value)
        heldCount.add(1)
    }

    @inlinable @inline(__always) func takeHeld() -> Input? where Queue == ShortQueue<Input> {
        heldCount.add(-1)
        return held.popFirst()
    }

    @inlinable func deliverHeld<S: Subscriber>() where S.Input == Input, Slot == Seat<S>, Queue == ShortQueue<Input> {
        while heldCount.value > 0, wanted.take(), let value = takeHeld() {
            NestedSend.delivering { wanted.add(slot.withOccupant { $0.receive(value) }) }
        }
        if heldCount.value > 0 || isEnding {
            let replayer = own(audience, as: Replayer<Input, S.Failure>.self)
            while heldCount.value > (wanted.isClosed ? 0 : replayer.limit), wanted.count == 0 { release(takeHeld()) }
            let failsAtOnce = isEnding && replayer.failure != nil && !replayer.isPatient && wanted.count == 0
            if failsAtOnce { while heldCount.value > 0 { release(takeHeld()) } }
            if isEnding, heldCount.value == 0, wanted.close() { slot.take()?.receive(completion: replayer.completion) }
        }
        if wanted.isClosed { release(slot.take()) }
    }
}
