import Synchronization

/// Holds the subscription to one upstream, and remembers requests and a cancel that come before it does.
///
/// The lock guards the subscription and the early demand, and the lock of its `InletSet` guards `position`.
@usableFromInline final class Inlet: Subscription, UpstreamHolder, @unchecked Sendable {
    @usableFromInline let lock: Lock = Lock()
    @usableFromInline let phase: Atomic<UpstreamPhase> = Atomic(.waiting)
    @usableFromInline @exclusivity(unchecked) var upstream: any Subscription = NoUpstream()
    @exclusivity(unchecked) private var earlyDemand: Subscribers.Demand = .none
    @exclusivity(unchecked) var position: Int = 0

    @usableFromInline init() {}

    /// Keeps `subscription` and asks it for `demand` and all that was requested so far.
    ///
    /// A second or late subscription is cancelled instead, and the result is false.
    @discardableResult @usableFromInline func attach(
        _ subscription: any Subscription, requesting demand: Subscribers.Demand = .none
    ) -> Bool {
        guard keep(subscription) else { return false }
        // The early demand no longer changes.
        let total: Subscribers.Demand = earlyDemand + demand
        if total != .none { subscription.request(total) }
        return true
    }

    @usableFromInline func request(_ demand: Subscribers.Demand) {
        guard demand != .none else { return }
        lock.lock()
        guard phase.load(ordering: .relaxed) == .attached else {
            if !isClosed { earlyDemand += demand }
            return lock.unlock()
        }
        let subscription: any Subscription = upstream
        lock.unlock()
        subscription.request(demand)
    }

    @usableFromInline func cancel() { close(cancelling: true) }
}

/// A subscriber made of closures, which hears nothing once its inlet is closed.
@usableFromInline struct InletSubscriber<Input, Failure: Error>: Subscriber {
    @usableFromInline let inlet: Inlet
    @usableFromInline let onSubscription: () -> Void
    @usableFromInline let onValue: (Input) -> Subscribers.Demand
    @usableFromInline let onCompletion: (Subscribers.Completion<Failure>) -> Void

    @inlinable init(
        _ inlet: Inlet, onSubscription: @escaping () -> Void = {}, onValue: @escaping (Input) -> Subscribers.Demand,
        onCompletion: @escaping (Subscribers.Completion<Failure>) -> Void
    ) {
        self.inlet = inlet
        self.onSubscription = onSubscription
        self.onValue = onValue
        self.onCompletion = onCompletion
    }

    @inlinable var combineIdentifier: CombineIdentifier { inlet.combineIdentifier }

    @inlinable func receive(subscription: any Subscription) {
        if inlet.attach(subscription) { onSubscription() }
    }

    @inlinable func receive(_ input: Input) -> Subscribers.Demand { inlet.isClosed ? .none : onValue(input) }

    @inlinable func receive(completion: Subscribers.Completion<Failure>) {
        if inlet.finish() { onCompletion(completion) }
    }
}
