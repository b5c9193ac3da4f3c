/// The subscription of any publisher that holds values or has several senders.
///
/// It owns the subscriber, its demand, the values that wait for demand and the completion that waits behind them. Its
/// gate guards these, and also whatever state the publisher touches only inside `withTurn`. A source needs no more
/// than this:
///
///     let outlet = Outlet("MyPublisher", subscriber)
///     outlet.onClose { stopWork() }
///     outlet.open { startWork() }
///     outlet.send(value)                            // from any thread
///     outlet.send(completion: .finished)
///
/// An operator calls `connect` in place of `open`.
@_fixed_layout @usableFromInline class Outlet<Output, Failure: Error>: Junction, @unchecked Sendable {
    @usableFromInline @exclusivity(unchecked) final var downstream: Receiver<Output, Failure>?
    @usableFromInline @exclusivity(unchecked) final var held = RingBuffer<Output>()
    /// How many of the newest held values survive a stall.
    @usableFromInline @exclusivity(unchecked) final var holdLimit = Int.max

    @inlinable init(_ name: StaticString, receiver: Receiver<Output, Failure>?, role: Role = .relay) {
        downstream = receiver
        super.init(name, role: role) { own($0, as: Outlet.self).perform($1) }
    }

    @inlinable @inline(__always)
    convenience init<S: Subscriber<Output, Failure>>(_ name: StaticString, _ subscriber: S, role: Role = .relay) {
        self.init(name, receiver: .wrapping(subscriber), role: role)
    }

    /// Hears, inside a turn, of each value that will never be delivered.
    @usableFromInline func didDrop(_ value: Output) {}

    // MARK: From any thread

    /// Publishes `value` now, or once it is requested.
    @inlinable @inline(__always) final func send(_ value: Output) { withTurn { emit(value) } }

    /// Publishes `value` for an upstream that is asked for what the subscriber asks for, so no demand is given back.
    @inlinable @inline(__always) final func forward(_ value: Output) -> Subscribers.Demand {
        send(value)
        return .none
    }

    /// Publishes `value` if it is wanted, and drops it otherwise.
    @inlinable final func sendIfWanted(_ value: Output) {
        withTurn { if wantsValue { emit(value) } }
    }

    @inlinable final func send(completion: Subscribers.Completion<Failure>, isPatient: Bool = false) {
        guard let error = completion.error else { return withTurn { end(with: nil, isPatient: isPatient) } }
        fail(with: error, isPatient: isPatient)
    }

    /// Publishes `last`, if there is one, and then finishes.
    @inlinable final func finish(with last: Output?) {
        finish { if let last { emit(last) } }
    }

    // MARK: Inside a turn

    /// Delivers or holds `value`.
    @inlinable @inline(__always) final func emit(_ value: Output) {
        guard phase == .flowing, !isDelivering, heldCount.value == 0, demand.take() else { return hold(value) }
        deliver(value)
    }

    /// Like `emit`, but of the values that find no demand only the newest `limit` are kept.
    @inlinable @inline(__always) final func emit(_ value: Output, keepingNewest limit: Int) {
        emit(value)
        if heldCount.value > 0 { holdLimit = limit }
    }

    /// Stops all links, and completes after the held values. A failure does not wait for demand unless `isPatient`.
    @inlinable final func end(_ completion: Subscribers.Completion<Failure>, isPatient: Bool = false) {
        end(with: completion.error, isPatient: isPatient)
    }

    @inlinable @inline(never) final func hold(_ value: Output) {
        guard phase == .flowing else { return didDrop(value) }
        demand.spend()
        if overdraws, !isDelivering, heldCount.value == 0, !isClosed { return deliver(value) }
        held.append(value)
        heldCount.add(1)
        needsDrain = true
    }

    @inlinable @inline(__always) final func deliver(_ value: Output) {
        isDelivering = true
        let added = downstream.passInPlace(value)
        if added != .none { addReturnedDemand(added) }
        isDelivering = false
    }

    // MARK: The junction's chores

    @inlinable @inline(never) final func perform(_ chore: Chore) {
        switch chore {
        case .handOverSubscription:
            // Nothing changes `downstream` before the subscriber has its subscription.
            downstream?.pass(subscription: self as Link)
        case .deliverHeld:
            while canDeliver, let value = takeHeld() { deliver(value) }
            while heldCount.value > holdLimit, !canDeliver, !isClosed, let value = takeHeld() {
                demand.add(.max(1))
                didDrop(value)
            }
        case .complete:
            downstream.take()?.pass(completion: failure.map { .failure($0 as! Failure) } ?? .finished)
        case .discard:
            while let value = takeHeld() { didDrop(value) }
            downstream = nil
        }
    }

    @inlinable @inline(__always) final func takeHeld() -> Output? {
        guard heldCount.value > 0 else { return nil }
        heldCount.add(-1)
        return held.popFirst()
    }

    @inlinable final func takeAllHeld() -> RingBuffer<Output> {
        heldCount.add(-held.count)
        return held.takeAll()
    }
}
