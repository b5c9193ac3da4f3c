import Synchronization

/// Follows one upstream at a time, and carries the unmet demand and the mark from each to the next.
@usableFromInline class Switcher<Output, Failure: Error>: JoinOutlet<Output, Failure>, @unchecked Sendable {
    /// The demand that no upstream has answered. It grows under the lock, so that a switch counts each request once.
    @usableFromInline let unmet: AtomicDemand
    /// The lock guards it.
    @usableFromInline @exclusivity(unchecked) final var current: Inlet?

    @inlinable override init(receiver: Receiver<Output, Failure>) {
        unmet = AtomicDemand()
        super.init(receiver: receiver)
    }

    @usableFromInline override final func didRequest(_ added: Subscribers.Demand) {
        let inlet = lock.withLock {
            unmet.add(added)
            return current
        }
        if let inlet { request(added, from: inlet) }
    }

    /// Cancels the current upstream. Returns whether one was running.
    @discardableResult @inlinable final func cancelCurrent() -> Bool {
        lock.withLock { current.take() }?.close(cancelling: true) == true
    }

    /// Follows `upstream` in place of the current one, and gives it the unmet demand.
    @inlinable @inline(__always) final func follow<Upstream: Publisher>(
        _ upstream: Upstream, onCompletion: @escaping (Subscribers.Completion<Upstream.Failure>) -> Void
    ) where Upstream.Output == Output {
        cancelCurrent()
        let inlet = addInlet()
        lock.lock()
        current = inlet
        let demand = Subscribers.Demand(count: unmet.count)
        lock.unlock()
        SwitcherFeeder(self, inlet: inlet, firstDemand: demand, onCompletion: onCompletion).connect(to: upstream)
    }

    /// Follows `upstream` to the end of the stream.
    @inlinable final func end<Upstream: Publisher<Output, Failure>>(following upstream: Upstream) {
        follow(upstream) { self.send(completion: $0) }
    }
}

@usableFromInline struct SwitcherFeeder<Input, Failure: Error, SwitcherFailure: Error>: Feeder {
    @usableFromInline let switcher: Switcher<Input, SwitcherFailure>
    @usableFromInline let inlet: Inlet
    @usableFromInline let firstDemand: Subscribers.Demand
    @usableFromInline let onCompletion: (Subscribers.Completion<Failure>) -> Void

    @inlinable init(
        _ switcher: Switcher<Input, SwitcherFailure>, inlet: Inlet, firstDemand: Subscribers.Demand,
        onCompletion: @escaping (Subscribers.Completion<Failure>) -> Void
    ) {
        self.switcher = switcher
        self.inlet = inlet
        self.firstDemand = firstDemand
        self.onCompletion = onCompletion
    }

    @inlinable var junction: Junction { switcher }

    @inlinable func accept(_ input: Input) -> Subscribers.Demand {
        let ownsGate = switcher.gate.enter()
        // Checked again inside the turn, so that a replaced upstream's value cannot follow its successor's.
        if !inlet.isClosed {
            switcher.unmet.take()
            switcher.emit(input)
        }
        switcher.endTurn(ownsGate: ownsGate)
        return .none
    }

    @inlinable func accept(completion: Subscribers.Completion<Failure>) { onCompletion(completion) }
}

/// A switcher for any number of upstreams in a row. It starts each from a flat loop, however soon the last has ended.
@usableFromInline class Sequencer<Output, Failure: Error>: Switcher<Output, Failure>, @unchecked Sendable {
    @usableFromInline let steps: Gate
    /// The lock guards it.
    @usableFromInline @exclusivity(unchecked) final var nextStep: Job?

    @inlinable override init(receiver: Receiver<Output, Failure>) {
        steps = Gate()
        super.init(receiver: receiver)
    }

    /// Runs `step` now, or after the step that is running.
    @usableFromInline final func inLoop(_ step: Job) {
        lock.withLock { nextStep = step }
        steps.drain { lock.withLock { nextStep.take() }?.body() }
    }
}
