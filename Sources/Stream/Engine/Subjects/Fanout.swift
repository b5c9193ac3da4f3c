import Synchronization

/// One upstream that feeds several subscribers, each through a branch that holds what it has not asked for.
///
/// Unlike a subject, it drops nothing: it queues, and a subclass's `refill` orders only what the branches have room for.
/// It has no subscriber of its own. Its gate is held while a value goes to the branches.
@usableFromInline class Fanout: Junction, @unchecked Sendable {
    @usableFromInline let inlet = Inlet(.send)
    /// How many of the branches that have a capacity are full.
    @usableFromInline let fullBranches = Atomic(0)

    @usableFromInline init() {
        super.init(honoursMark: false) { _, _ in }
        add(inlet)
    }

    // Swift 6.3 crashes in a client that inlines the release of an atomic into a subclass's `deinit`.
    @inline(never) deinit {}

    /// Subscribes to `upstream`. Both closures run inside a turn, and the fan-out closes after the completion.
    @inlinable @inline(__always) final func distribute<Upstream: Publisher>(
        _ upstream: Upstream, onValue: @escaping (Upstream.Output) -> Void,
        onCompletion: @escaping (Subscribers.Completion<Upstream.Failure>) -> Void
    ) {
        // The inlet keeps the first order until the subscription comes.
        resume()
        connect(upstream, through: inlet) { value in
            let ownsGate = self.gate.enter()
            self.inlet.noteArrival()
            onValue(value)
            if self.inlet.onOrder == 0 { self.needsDrain = true }
            self.endTurn(ownsGate: ownsGate)
            return .none
        } onCompletion: { completion in
            self.withTurn { onCompletion(completion) }
            self.cancel()
        }
    }
}

/// One subscriber's outlet in a fan-out. The gate guards the variables.
@usableFromInline final class Branch<Output, Failure: Error>: Outlet<Output, Failure>, @unchecked Sendable {
    @usableFromInline let fanout: Fanout
    /// How many unrequested values make it full. Without one it is never full, and passes them on at the mark.
    @usableFromInline let capacity: Int?
    /// Tells the fan-out of new room, and of the end.
    @usableFromInline @exclusivity(unchecked) var report: Errand?
    @usableFromInline @exclusivity(unchecked) var isFull: Bool
    @usableFromInline let hasNewDemand: Atomic<Bool>

    @inlinable init(of fanout: Fanout, for receiver: Receiver<Output, Failure>?, capacity: Int?, report: Errand? = nil)
    {
        self.fanout = fanout
        self.capacity = capacity
        self.report = report ?? Errand { fanout.resume() }
        isFull = false
        hasNewDemand = Atomic(false)
        super.init(receiver: receiver, honoursMark: capacity == nil)
    }

    /// Publishes `value`, now or later. Returns whether the branch is full.
    @discardableResult @inlinable @inline(__always) func offer(_ value: Output) -> Bool {
        let ownsGate = gate.enter()
        emit(value)
        let isFull = heldCount > 0 && checkFullness()
        endTurn(ownsGate: ownsGate)
        return isFull
    }

    @inlinable func complete(with completion: Subscribers.Completion<Failure>) {
        withTurn { end(completion, isPatient: true) }
    }

    /// Returns whether the branch is full, and keeps the fan-out's count in step.
    @usableFromInline func checkFullness() -> Bool {
        let isFullNow = !isClosed && surplus >= capacity ?? .max
        if exchange(&isFull, with: isFullNow) != isFullNow {
            fanout.fullBranches.add(isFullNow ? 1 : -1, ordering: .relaxed)
        }
        return isFullNow
    }

    @usableFromInline override func didRequest(_ added: Subscribers.Demand) {
        hasNewDemand.store(true, ordering: .releasing)
        resume()
    }

    @usableFromInline override func refill() {
        guard hasNewDemand.exchange(false, ordering: .acquiring), let report else { return }
        if capacity == nil || isFull && !checkFullness() { afterTurn(run: report) }
    }

    @usableFromInline override func discardState() {
        _ = checkFullness()
        if let report = report.take() { afterTurn(run: report) }
    }
}
