/// An outlet whose one upstream is asked for what the held values leave of the demand, plus `readAhead`.
///
/// It serves the steps whose values in and out don't match one to one. Call `noteInput` in the turn of each input.
@usableFromInline final class PacedOutlet<Output, Failure: Error>: Outlet<Output, Failure>, @unchecked Sendable {
    @usableFromInline let inlet: Inlet
    @usableFromInline let readAhead: Int

    @inlinable init(receiver: Receiver<Output, Failure>, rule: MarkRule, readAhead: Int) {
        inlet = Inlet(rule)
        self.readAhead = readAhead
        super.init(receiver: receiver)
        add(inlet)
    }

    @inlinable @inline(__always) func noteInput() {
        inlet.noteArrival()
        if inlet.onOrder + (inlet.onOrder == .max ? 0 : heldCount) <= readAhead / 2 { needsDrain = true }
    }

    @usableFromInline override func didRequest(_ added: Subscribers.Demand) { resume() }

    @usableFromInline override func refill() {
        let wanted = Subscribers.Demand(count: demand.count) + readAhead
        order(upTo: wanted.max ?? .max, from: inlet, queued: heldCount, inBulk: readAhead > 0)
    }
}

/// The queue in front of a step that takes one value at a time. It loses nothing from a source that cannot wait.
@usableFromInline struct Queued<Upstream: Publisher>: Publisher {
    @usableFromInline typealias Output = Upstream.Output
    @usableFromInline typealias Failure = Upstream.Failure

    @usableFromInline let upstream: Upstream
    @usableFromInline let readAhead: Int
    /// Whether a failure follows the queued values, or else discards them.
    @usableFromInline let failureWaitsItsTurn: Bool

    @inlinable init(_ upstream: Upstream, readAhead: Int = Subscribers.Demand.window, failureWaitsItsTurn: Bool) {
        self.upstream = upstream
        self.readAhead = readAhead
        self.failureWaitsItsTurn = failureWaitsItsTurn
    }

    @inlinable func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        let outlet = PacedOutlet(receiver: .wrapping(subscriber), rule: .send, readAhead: readAhead)
        outlet.connect(upstream, through: outlet.inlet) { value in
            outlet.withTurn {
                outlet.noteInput()
                outlet.emit(value)
            }
            return .none
        } onCompletion: { [failureWaitsItsTurn] completion in
            outlet.withTurn { outlet.end(completion, isPatient: failureWaitsItsTurn) }
        }
    }
}
