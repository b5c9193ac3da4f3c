import Synchronization

/// Holds the subscription to one upstream, and remembers requests and a cancel that come before it does.
///
/// The lock guards the subscription and the early demand, and the lock of its `InletSet` guards `position`.
@usableFromInline final class Inlet: Subscription, @unchecked Sendable {
    private let lock: Lock = Lock()
    @usableFromInline let closed: Atomic<Bool> = Atomic(false)
    @exclusivity(unchecked) private var subscription: (any Subscription)?
    @exclusivity(unchecked) private var earlyDemand: Subscribers.Demand = .none
    @exclusivity(unchecked) var position: Int = 0

    @usableFromInline init() {}

    /// Whether it was cancelled or its upstream has completed. Whatever arrives after that is ignored.
    @inlinable var isClosed: Bool { closed.load(ordering: .relaxed) }

    /// Keeps `upstream` and asks it for `demand` and all that was requested so far.
    ///
    /// A second or late subscription is cancelled instead, and the result is false.
    @discardableResult @usableFromInline func attach(
        _ upstream: any Subscription, requesting demand: Subscribers.Demand = .none
    ) -> Bool {
        let total: Subscribers.Demand? = lock.withLock {
            guard !isClosed, subscription == nil else { return nil }
            subscription = upstream
            return earlyDemand + demand
        }
        guard let total else {
            upstream.cancel()
            return false
        }
        if total != .none { upstream.request(total) }
        return true
    }

    @usableFromInline func request(_ demand: Subscribers.Demand) {
        guard demand != .none else { return }
        let upstream: (any Subscription)? = lock.withLock {
            earlyDemand += demand
            return subscription
        }
        upstream?.request(demand)
    }

    @usableFromInline func cancel() { _ = close(cancelling: true) }

    /// Lets go of an upstream that has completed. Returns false if the inlet was closed already.
    @usableFromInline func finish() -> Bool { close(cancelling: false) }

    /// Returns false if the inlet was closed already.
    @usableFromInline func close(cancelling: Bool) -> Bool {
        var upstream: (any Subscription)?
        let wasClosed: Bool = lock.withLock {
            swap(&upstream, &subscription)
            return closed.exchange(true, ordering: .relaxed)
        }
        if cancelling { upstream?.cancel() }
        release(upstream)
        return !wasClosed
    }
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
