import Synchronization

/// Follows one upstream at a time, and carries the balance and the mark from each to the next.
@_fixed_layout @usableFromInline
final class Switcher<Output, Failure: Error>: Outlet<Output, Failure>, @unchecked Sendable {
    /// Requested minus sent by all upstreams. It grows under the lock, so that a switch counts each request once.
    @usableFromInline let unmet = AtomicDemand()
    @usableFromInline let running = SourceCount()
    /// Its owner starts the next upstream, from a flat loop, however soon the last one has ended.
    @usableFromInline let starter = Gate()

    // The lock guards the rest.
    @usableFromInline @exclusivity(unchecked) var current: Inlet?
    /// What earlier upstreams sent ahead of the requests. The current one is not asked until that is paid.
    @usableFromInline @exclusivity(unchecked) var debt = 0
    /// What starts each of the upstreams to come. The next one is last.
    @usableFromInline @exclusivity(unchecked) var upcoming: ContiguousArray<Callback<Junction>>?
    /// Whether it plays the parts of a concatenation, and finishes after the last.
    @usableFromInline let isConcatenation: Bool
    /// Whether the next upstream may come at any time. It is set before the switcher opens.
    @usableFromInline @exclusivity(unchecked) var isSwitchedFromOutside = false

    @inlinable init(_ name: StaticString, receiver: Receiver<Output, Failure>, isConcatenation: Bool = false) {
        self.isConcatenation = isConcatenation
        super.init(name, receiver: receiver)
    }

    @usableFromInline override func didRequest(_ added: Subscribers.Demand) {
        lock.lock()
        unmet.add(added)
        let inlet = current
        let paid = min(debt, added.max ?? .max)
        debt -= paid
        lock.unlock()
        if let inlet { request(added - paid, from: inlet) }
        callRequestHandler(with: added)
    }

    @usableFromInline override func mark(_ mark: QueueMark) {
        super.mark(mark)
        passMark()
    }

    @usableFromInline override func discardState() { release(lock.withLock { upcoming.take() }) }

    /// As in Combine, the inner publisher hears of a cancel before the outer one.
    @usableFromInline override func cancelFirst() { cancelCurrent() }

    @usableFromInline func passMark() {
        guard var mark else { return }
        if isPrefix { mark.isPrefix = true }
        lock.withLock { current }?.send(mark)
    }

    /// Whether the subscriber queues, and the source that comes next must not be kept waiting by the current one.
    private var isPrefix: Bool {
        isMarked && receivedMark.keeper != .newest
            && (isSwitchedFromOutside || lock.withLock { upcoming?.isEmpty == false })
    }

    /// The demand to give back for a first value, so that a short prefix goes through as it would under a sink.
    @usableFromInline func readAhead(of inlet: Inlet) -> Subscribers.Demand {
        inlet.noteUse()
        return isPrefix && inlet.sourceKind < .work ? .max(Subscribers.Demand.window / 2) : .none
    }

    /// Cancels the current upstream. Returns whether one was running.
    @discardableResult @inlinable func cancelCurrent() -> Bool {
        lock.withLock { current.take() }?.close(cancelling: true) == true
    }

    /// Follows `upstream` in place of the current one, and gives it the unmet demand.
    @inlinable @inline(__always) func follow<Upstream: Publisher>(
        _ upstream: Upstream, onCompletion: @escaping (Subscribers.Completion<Upstream.Failure>) -> Void
    ) where Upstream.Output == Output {
        cancelCurrent()
        if let outcome = upstream._outcome, take(outcome) { return onCompletion(outcome.completion) }
        let inlet = addInlet(.end)
        lock.lock()
        let balance = unmet.balance
        (current, debt) = (inlet, max(0, -balance))
        lock.unlock()
        if isMarked { passMark() }
        SwitcherFeeder(self, inlet: inlet, firstDemand: .init(count: max(0, balance)), onCompletion: onCompletion)
            .connect(to: upstream)
    }

    /// Takes a known stream with no subscription, unless its value has yet to be requested.
    @inlinable func take(_ outcome: Result<Output?, some Error>) -> Bool {
        open()
        if case .success(let value?) = outcome {
            guard unmet.take() else { return false }
            send(value)
        }
        return !isClosed
    }

    /// Follows `upstream` to the end of the stream.
    @inlinable func end<Upstream: Publisher<Output, Failure>>(following upstream: Upstream) {
        follow(upstream) { self.send(completion: $0) }
    }

    /// Call it once more than `running.start`, when no further upstreams will come.
    @inlinable func sourceEnded(_ completion: Subscribers.Completion<Failure>) {
        if running.end(with: completion) { send(completion: completion) }
    }

    /// `start` is given this switcher.
    @inlinable @inline(__always) func putFirst(starting start: Callback<Junction>) {
        lock.withLock { if !isClosed, upcoming?.append(start) == nil { upcoming = [start] } }
    }

    /// Starts the next upstream, now or once the last start has returned. With none left, it finishes.
    @inlinable func advance() {
        starter.drain {
            guard let start = lock.withLock({ upcoming?.popLast() }) else { return send(completion: .finished) }
            start.body(self)
        }
    }

    /// Runs `attempt` as `advance` would.
    @inlinable @inline(__always) func restart(_ attempt: @escaping (Switcher) -> Void) {
        putFirst(starting: Callback { attempt(own($0, as: Switcher.self)) })
        advance()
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

    @inlinable var station: Station { switcher }

    @inlinable func accept(_ input: Input) -> Subscribers.Demand {
        let ownsGate = switcher.gate.enter()
        // Checked again inside the turn, so that a replaced upstream's value cannot follow its successor's.
        if !inlet.isClosed {
            switcher.unmet.spend()
            switcher.emit(input)
        }
        switcher.endTurn(ownsGate: ownsGate)
        return switcher.isMarked && inlet.credit == 0 ? switcher.readAhead(of: inlet) : .none
    }

    @inlinable func accept(completion: Subscribers.Completion<Failure>) { onCompletion(completion) }
}
