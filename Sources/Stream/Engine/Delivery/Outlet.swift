/// The subscription of any publisher that holds values or has several senders.
///
/// It owns the subscriber, its demand, the values that wait for demand and the completion that waits behind them. Its
/// gate guards these, and also whatever state the publisher touches only inside `withTurn`. A source needs no more
/// than this:
///
///     let outlet = Outlet(subscriber)
///     outlet.onClose { stopWork() }
///     outlet.open { startWork() }
///     outlet.send(value)                            // from any thread
///     outlet.send(completion: .finished)
///
/// An operator calls `connect` in place of `open`.
@usableFromInline class Outlet<Output, Failure: Error>: Junction, @unchecked Sendable {
    /// A waiting value, and the upstream that is owed a request for one more once the value is delivered.
    @usableFromInline typealias Held = (value: Output, creditor: Inlet?)

    @usableFromInline @exclusivity(unchecked) final var downstream: Receiver<Output, Failure>?
    @usableFromInline @exclusivity(unchecked) final var held: RingBuffer<Held>
    /// How many of the newest held values survive the next stall.
    @usableFromInline @exclusivity(unchecked) final var holdLimit: Int

    /// Without `honoursMark`, it keeps to the demand, and holds the surplus itself.
    @inlinable init(receiver: Receiver<Output, Failure>?, honoursMark: Bool = true) {
        downstream = receiver
        held = RingBuffer()
        holdLimit = .max
        super.init(honoursMark: honoursMark) { unsafeDowncast($0, to: Outlet.self).perform($1) }
    }

    @inlinable @inline(__always)
    convenience init<S: Subscriber<Output, Failure>>(_ subscriber: S, honoursMark: Bool = true) {
        self.init(receiver: .wrapping(subscriber), honoursMark: honoursMark)
    }

    // MARK: From any thread

    /// Publishes `value` now, or once it is requested. Returns the demand to give back, as `emit` does.
    @discardableResult @inlinable @inline(__always)
    final func send(_ value: Output, from creditor: Inlet? = nil) -> Subscribers.Demand {
        let ownsGate = gate.enter()
        let renewal = emit(value, from: creditor)
        endTurn(ownsGate: ownsGate)
        return renewal
    }

    /// Publishes `value` for an upstream that is asked for what the subscriber asks for, so no demand is given back.
    @inlinable @inline(__always) final func forward(_ value: Output) -> Subscribers.Demand {
        send(value)
        return .none
    }

    /// Publishes `value` if it is wanted, and drops it otherwise.
    @inlinable final func sendIfWanted(_ value: Output) {
        withTurn { if wantsValue { emit(value) } }
    }

    @inlinable final func send(completion: Subscribers.Completion<Failure>) {
        if let error = completion.error { announce(error) }
        withTurn { end(completion) }
    }

    /// Publishes `last`, if there is one, and then finishes.
    @inlinable final func finish(with last: Output?) {
        stopLinks()
        withTurn {
            if let last { emit(last) }
            end(.finished)
        }
    }

    // MARK: Inside a turn

    /// Delivers or holds `value`, and returns the demand to give back to an upstream that is asked one at a time.
    ///
    /// That is one if the subscriber's demand covers the value. If not, `creditor` gets its request when it does.
    @discardableResult @inlinable @inline(__always)
    final func emit(_ value: Output, from creditor: Inlet? = nil) -> Subscribers.Demand {
        guard !hasEnded, !isDelivering, heldCount == 0, demand.take() else { return hold(value, from: creditor) }
        deliver(value)
        return .max(1)
    }

    /// Like `emit`, but of the values that find no demand only the newest `limit` are kept.
    @inlinable @inline(__always) final func emit(_ value: Output, keepingNewest limit: Int) {
        emit(value)
        if heldCount > 0 { holdLimit = limit }
    }

    /// Stops all links, and completes after the held values. A failure does not wait for demand unless `isPatient`.
    @inlinable final func end(_ completion: Subscribers.Completion<Failure>, isPatient: Bool = false) {
        end(with: completion.error.map { .failure($0, isPatient: isPatient) } ?? .finish)
    }

    @inlinable @inline(never) final func hold(_ value: Output, from creditor: Inlet?) -> Subscribers.Demand {
        guard !hasEnded else { return .none }
        let isCovered = surplus < 0
        if isMarked, !isCovered, !isDelivering, heldCount == 0, !isClosed {
            overdraw(withholdingFrom: creditor)
            deliver(value)
            return .none
        }
        held.append((value, isCovered ? nil : creditor))
        heldCount += 1
        needsDrain = true
        return isCovered ? .max(1) : .none
    }

    @inlinable @inline(__always) final func deliver(_ value: Output) {
        isDelivering = true
        let added = downstream.receiveInPlace(value)
        if added != .none { addReturnedDemand(added) }
        isDelivering = false
    }

    // MARK: The junction's chores

    @inlinable @inline(never) final func perform(_ chore: Chore) {
        switch chore {
        case .handOverSubscription:
            // Nothing changes `downstream` before the subscriber has its subscription.
            downstream?.receive(subscription: self as Link)
        case .deliverHeld:
            deliverHeld()
        case .complete:
            guard case .failure(let error, _) = ending else { return downstream?.receive(completion: .finished) ?? () }
            downstream?.receive(completion: .failure(error as! Failure))
        case .discard:
            while let dropped = takeHeld() {
                if let creditor = dropped.creditor { requests.add(.max(1), for: creditor) }
            }
            downstream = nil
        }
    }

    @inlinable final func deliverHeld() {
        while heldCount > 0 {
            let isRequested = demand.take()
            guard isRequested || isMarked && !isClosed, let next = takeHeld() else { break }
            if !isRequested {
                overdraw(withholdingFrom: next.creditor)
            } else if let creditor = next.creditor {
                requests.add(.max(1), for: creditor)
            }
            deliver(next.value)
        }
        while surplus > 0, heldCount > holdLimit { release(takeHeld()) }
        if surplus >= 0 || heldCount == 0 { holdLimit = .max }
    }

    @inlinable @inline(__always) final func takeHeld() -> Held? {
        guard heldCount > 0 else { return nil }
        heldCount &-= 1
        return held.popFirst()
    }
}
