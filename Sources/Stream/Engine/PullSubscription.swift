import Synchronization

/// The subscription of a source that produces only inside `request`, such as a sequence.
///
/// Whoever raises `pendingCalls` from zero has sole use of `produce`, and runs it on behalf of the calls that come
/// meanwhile. That keeps the stack flat, and no caller waits.
@usableFromInline final class PullSubscription: Subscription, @unchecked Sendable {
    @usableFromInline let demand: AtomicDemand = AtomicDemand()
    private let pendingCalls: Atomic<Int> = Atomic(0)
    @exclusivity(unchecked) private var produce: Callback<PullSubscription>?

    /// `produce` sends values while `demand.take()` allows, and completes only if `demand.close()` does.
    @usableFromInline init(_ produce: Callback<PullSubscription>) {
        self.produce = produce
    }

    @usableFromInline func request(_ added: Subscribers.Demand) {
        demand.add(added)
        run()
    }

    @usableFromInline func cancel() {
        demand.close()
        run()
    }

    private func run() {
        guard pendingCalls.wrappingAdd(1, ordering: .acquiringAndReleasing).oldValue == 0 else { return }
        var served: Int = 1
        while served != 0 {
            produce.callInPlace(self)
            // The count is left above zero, so nobody comes in again.
            if demand.isClosed { return release(produce.take()) }
            served = pendingCalls.wrappingSubtract(served, ordering: .acquiringAndReleasing).newValue
        }
    }
}
