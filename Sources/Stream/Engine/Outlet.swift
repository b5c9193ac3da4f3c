import Synchronization

/// The subscription of any publisher that holds values or has several senders.
///
/// It owns the subscriber, its demand, the values that wait for demand and the completion that waits behind them. Its
/// gate guards these, and also whatever state the publisher touches only inside `withTurn`. A source needs no more
/// than this:
///
///     let outlet: Outlet<Output, Failure> = Outlet(subscriber)
///     outlet.inlets.onClose { stopWork() }
///     outlet.open { addedDemand in startWork() }
///     outlet.send(value)                            // from any thread
///     outlet.send(completion: .finished)
@usableFromInline final class Outlet<Output, Failure: Error>: Subscription, @unchecked Sendable {
    /// A waiting value, and the upstream that is owed a request for one more once the value is delivered.
    @usableFromInline typealias Held = (value: Output, creditor: Inlet?)

    @usableFromInline let gate: Gate = Gate()
    @usableFromInline let demand: AtomicDemand = AtomicDemand()
    @usableFromInline let inlets: InletSet = InletSet()
    @usableFromInline let onRequest: Locked<Callback<Subscribers.Demand>?> = Locked(nil)
    /// Moves a delivery that a request has set off to where the subscriber expects it.
    @usableFromInline let schedule: ((@escaping () -> Void) -> Void)?
    /// Whether `receive(subscription:)` has returned. The completion waits for that.
    @usableFromInline let isOpen: Atomic<Bool> = Atomic(false)
    /// Whether something is waiting for a request, or for the outlet to open.
    @usableFromInline let isStalled: Atomic<Bool> = Atomic(false)

    @usableFromInline @exclusivity(unchecked) var downstream: AnySubscriber<Output, Failure>?

    @usableFromInline @exclusivity(unchecked) var held: RingBuffer<Held> = RingBuffer()
    /// How many of the newest held values survive the next stall.
    @usableFromInline @exclusivity(unchecked) var holdLimit: Int = .max
    @usableFromInline @exclusivity(unchecked) var completion: Subscribers.Completion<Failure>?
    @usableFromInline @exclusivity(unchecked) var completionOvertakes: Bool = false
    @usableFromInline @exclusivity(unchecked) var hasEnded: Bool = false
    @usableFromInline @exclusivity(unchecked) var isDelivering: Bool = false
    @usableFromInline @exclusivity(unchecked) var needsDrain: Bool = false
    @usableFromInline @exclusivity(unchecked) var borrowedTurns: Int = 0
    @usableFromInline @exclusivity(unchecked) var laterRequests: [(inlet: Inlet, demand: Subscribers.Demand)] = []
    /// Upstreams that each get a request for one value as a held value is delivered. There are never more than those.
    @usableFromInline @exclusivity(unchecked) var slowedUpstreams: RingBuffer<Inlet> = RingBuffer()

    @inlinable init<S: Subscriber<Output, Failure>>(_ subscriber: S, schedule: ((@escaping () -> Void) -> Void)? = nil)
    {
        self.downstream = AnySubscriber(subscriber)
        self.schedule = schedule
    }

    /// Gives the subscriber its subscription.
    ///
    /// `onRequest` hears of all added demand, including what the subscriber returns. It may run on any thread, inside or
    /// outside a turn, and must not wait for one.
    @inlinable func open(onRequest: ((Subscribers.Demand) -> Void)? = nil) {
        self.onRequest.exchange(onRequest.map { Callback($0) })
        // Nothing changes `downstream` before the subscriber has its subscription.
        downstream?.receive(subscription: self)
        isOpen.store(true, ordering: .sequentiallyConsistent)
        resumeIfStalled()
    }

    // MARK: The subscriber's side

    @usableFromInline func request(_ added: Subscribers.Demand) {
        guard added != .none, !demand.isClosed else { return }
        demand.add(added)
        resumeIfStalled()
        onRequest.withLock { $0 }?.body(added)
    }

    @usableFromInline func cancel() {
        guard demand.close() else { return }
        inlets.close()
        resume()
    }

    // MARK: The publisher's side

    /// Whether the subscriber has cancelled, or has had its completion.
    @inlinable var isClosed: Bool { demand.isClosed }

    /// Publishes `value` now, or once it is requested. Returns the demand to give back, as `emit` does.
    @discardableResult @inlinable @inline(__always) func send(_ value: Output, from creditor: Inlet? = nil)
        -> Subscribers.Demand
    {
        let ownsGate: Bool = gate.enter()
        let renewal: Subscribers.Demand = emit(value, from: creditor)
        endTurn(ownsGate: ownsGate)
        return renewal
    }

    /// Publishes `value` if it has been requested, and drops it otherwise.
    @inlinable func sendIfRequested(_ value: Output) {
        withTurn { if surplus < 0 { emit(value) } }
    }

    @inlinable func send(completion: Subscribers.Completion<Failure>) {
        withTurn { end(completion) }
    }

    /// Publishes `last`, if there is one, and then finishes.
    @inlinable func finish(with last: Output?) {
        inlets.close()
        withTurn {
            if let last { emit(last) }
            end(.finished)
        }
    }

    /// Runs `body` with sole use of the state behind the gate.
    ///
    /// `emit` may call the subscriber, which may come back for another turn, so settle all state before it.
    @inlinable @inline(__always) func withTurn<Result>(_ body: () -> Result) -> Result {
        let ownsGate: Bool = gate.enter()
        let result: Result = body()
        endTurn(ownsGate: ownsGate)
        return result
    }

    @inlinable @inline(__always) func endTurn(ownsGate: Bool) {
        if !ownsGate {
            borrowedTurns &+= 1
        } else if needsDrain || !gate.leaveIfUndisturbed() {
            drainAndLeave()
        }
    }

    // MARK: Inside a turn

    /// How many held values the demand does not cover. It is negative when there is demand to spare.
    @inlinable var surplus: Int { held.count - demand.count }

    /// Delivers or holds `value`, and returns the demand to give back to an upstream that is asked one at a time.
    ///
    /// That is one if the subscriber's demand covers the value. If not, `creditor` gets its request after delivery.
    @discardableResult @inlinable @inline(__always)
    func emit(_ value: Output, from creditor: Inlet? = nil) -> Subscribers.Demand {
        guard !hasEnded else { return .none }
        guard !isDelivering, held.isEmpty, demand.take() else { return hold(value, from: creditor) }
        deliver(value)
        return .max(1)
    }

    /// Like `emit`, but of the values that find no demand only the newest `limit` are kept.
    @inlinable func emit(_ value: Output, keepingNewest limit: Int) {
        emit(value)
        if !held.isEmpty { holdLimit = limit }
    }

    /// Stops all inlets, and completes after the held values. A failure does not wait for demand unless `isPatient`.
    @inlinable func end(_ completion: Subscribers.Completion<Failure>, isPatient: Bool = false) {
        guard !hasEnded else { return }
        hasEnded = true
        self.completion = completion
        completionOvertakes = completion.error != nil && !isPatient
        needsDrain = true
        inlets.close()
    }

    @inlinable @inline(never) func hold(_ value: Output, from creditor: Inlet?) -> Subscribers.Demand {
        let isCovered: Bool = surplus < 0
        held.append((value, isCovered ? nil : creditor))
        needsDrain = true
        return isCovered ? .max(1) : .none
    }

    @usableFromInline func addReturnedDemand(_ added: Subscribers.Demand) {
        demand.add(added)
        onRequest.withLock { $0 }?.body(added)
    }

    @inlinable @inline(__always) func deliver(_ value: Output) {
        isDelivering = true
        let added: Subscribers.Demand = downstream.receiveInPlace(value)
        if added != .none { addReturnedDemand(added) }
        isDelivering = false
    }
}
