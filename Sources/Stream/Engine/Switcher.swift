/// Carries unmet demand and cancellation from one upstream to the next.
///
/// The lock guards all of its state.
final class Switcher<Output, Failure: Error>: @unchecked Sendable {
    let outlet: Outlet<Output, Failure>
    private let lock: Lock = Lock()
    private var current: Inlet?
    private var unmet: Subscribers.Demand = .none
    private var nextStep: (() -> Void)?
    private var isStepping: Bool = false

    init<S: Subscriber<Output, Failure>>(_ subscriber: S) {
        outlet = Outlet(subscriber)
    }

    /// Opens the outlet and starts on `first`.
    func open<Upstream: Publisher>(
        with first: Upstream, onCompletion: @escaping (Subscribers.Completion<Upstream.Failure>) -> Void
    ) where Upstream.Output == Output {
        open()
        follow(first, onCompletion: onCompletion)
    }

    func open() {
        outlet.open { [self] added in
            let inlet: Inlet? = lock.withLock {
                unmet += added
                return current
            }
            if let inlet { outlet.request(added, from: inlet) }
        }
    }

    /// Cancels the current upstream, and follows `upstream` to the end of the stream.
    func end<Upstream: Publisher<Output, Failure>>(with upstream: Upstream) {
        follow(upstream, onCompletion: outlet.send(completion:))
    }

    /// Cancels the current upstream, and gives `upstream` the unmet demand.
    func follow<Upstream: Publisher>(
        _ upstream: Upstream, onCompletion: @escaping (Subscribers.Completion<Upstream.Failure>) -> Void
    ) where Upstream.Output == Output {
        let inlet: Inlet = outlet.inlets.add()
        let (previous, demand): (Inlet?, Subscribers.Demand) = lock.withLock {
            defer { current = inlet }
            return (current, unmet)
        }
        if let previous {
            previous.cancel()
            outlet.inlets.remove(previous)
        }
        outlet.connect(upstream, through: inlet, demand: demand) { [self] value in
            // Checked inside the turn, so that a replaced upstream's value cannot follow its successor's.
            outlet.withTurn { if spendDemand(for: inlet) { outlet.emit(value) } }
            return .none
        } onCompletion: {
            onCompletion($0)
        }
    }

    /// Runs `step` now, or after the step that is running, so that a chain of them keeps the stack flat.
    func inLoop(_ step: @escaping () -> Void) {
        let isFirst: Bool = lock.withLock {
            nextStep = step
            defer { isStepping = true }
            return !isStepping
        }
        guard isFirst else { return }
        while let step: () -> Void = takeStep() { step() }
    }

    private func takeStep() -> (() -> Void)? {
        lock.withLock {
            isStepping = nextStep != nil
            return nextStep.take()
        }
    }

    private func spendDemand(for inlet: Inlet) -> Bool {
        lock.withLock {
            if inlet === current { unmet -= 1 }
            return inlet === current
        }
    }
}
