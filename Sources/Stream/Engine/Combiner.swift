/// Combines the newest values of any number of sources, whatever their types.
///
/// Each source has a typed cell of its own, so nothing is boxed. The outlet's gate guards the state.
@usableFromInline final class Combiner<Output, Failure: Error>: @unchecked Sendable {
    @usableFromInline let outlet: Outlet<Output, Failure>
    @usableFromInline let pacer: Pacer
    @usableFromInline let rows: Counter = Counter()
    @usableFromInline @exclusivity(unchecked) var readRow: Producer<Output>?
    @usableFromInline @exclusivity(unchecked) var connections: [() -> Void] = []
    @usableFromInline @exclusivity(unchecked) var silentLanes: Int = 0
    @usableFromInline @exclusivity(unchecked) var unfinishedLanes: Int = 0

    @inlinable init<S: Subscriber<Output, Failure>>(_ subscriber: S) {
        outlet = Outlet(subscriber)
        pacer = Pacer(request: outlet.request(_:from:)) { [outlet, rows] arrivals in
            arrivals == 0 || rows.count > 0 && outlet.demand.count > 0
        }
    }

    /// Adds a source, and returns the closure that reads its newest value.
    @inlinable func lane<Source: Publisher>(_ source: Source) -> () -> Source.Output where Source.Failure == Failure {
        let newest: Cell<Source.Output?> = Cell(nil)
        let inlet: Inlet = outlet.inlets.add()
        let side: Int = pacer.addSide(inlet)
        silentLanes += 1
        unfinishedLanes += 1
        connections.append { [self] in
            outlet.connect(source, through: inlet) { [pacer] in
                pacer.noteSubscription(of: side)
            } onValue: { [self] value in
                let owed: Subscribers.Demand? = pacer.noteValue(from: side)
                let ownsGate: Bool = outlet.gate.enter()
                let displaced: Source.Output? = newest.value.take()
                newest.value = value
                if displaced == nil { silentLanes &-= 1 }
                let makesRow: Bool = silentLanes == 0
                if makesRow { emitRow(answersWindow: owed == nil) }
                outlet.endTurn(ownsGate: ownsGate)
                release(displaced)
                if makesRow { pacer.pump() }
                return owed ?? .none
            } onCompletion: { [self] completion in
                outlet.withTurn {
                    unfinishedLanes -= 1
                    if completion.error != nil || unfinishedLanes == 0 { outlet.end(completion) }
                }
            }
        }
        return { newest.value.unsafelyUnwrapped }
    }

    /// Subscribes to the sources. `readRow` reads every lane.
    @inlinable func start(readRow: @escaping () -> Output) {
        self.readRow = Producer(readRow)
        if connections.isEmpty { outlet.send(completion: .finished) }

        outlet.open { [pacer] added in
            if added == .unlimited { pacer.add(.unlimited, freeingAll: true) } else { pacer.pump() }
        }
        // Subjects are read from the start, so that the first row is the newest whenever it is requested.
        if outlet.demand.count != .max { pacer.add(.unlimited) }
        for connect in connections { connect() }
        connections = []
    }

    @inlinable @inline(__always) func emitRow(answersWindow: Bool) {
        guard let row: Output = readRow.produceInPlace() else { return }
        rows.increment()
        // A row that was asked for is not stale, however long it waits.
        if answersWindow { outlet.emit(row) } else { outlet.emit(row, keepingNewest: 1) }
    }
}
