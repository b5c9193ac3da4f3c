import Synchronization

/// Pairs up the values of any number of sources, whatever their types.
///
/// Each source has a typed queue of its own, so nothing is boxed. The outlet's gate guards the state.
@usableFromInline final class Zipper<Output, Failure: Error>: @unchecked Sendable {
    @usableFromInline let outlet: Outlet<Output, Failure>
    @usableFromInline let pacer: Pacer
    @usableFromInline let rows: Counter = Counter()
    @usableFromInline @exclusivity(unchecked) var takeRow: (() -> Output)?
    @usableFromInline @exclusivity(unchecked) var connections: [() -> Void] = []
    @usableFromInline @exclusivity(unchecked) var emptyLanes: Int = 0
    /// The number of rows after which a finished source has nothing left.
    @usableFromInline @exclusivity(unchecked) var rowLimit: Int = .max

    @inlinable init<S: Subscriber<Output, Failure>>(_ subscriber: S) {
        outlet = Outlet(subscriber)
        pacer = Pacer(request: outlet.request(_:from:)) { [rows] arrivals in arrivals - rows.count < Pacer.window }
    }

    /// Adds a source, and returns the closure that takes its oldest value.
    @inlinable func lane<Source: Publisher>(_ source: Source) -> () -> Source.Output where Source.Failure == Failure {
        let queue: Cell<RingBuffer<Source.Output>> = Cell(RingBuffer())
        let inlet: Inlet = outlet.inlets.add()
        let side: Int = pacer.addSide(inlet)
        emptyLanes += 1
        connections.append { [self] in
            outlet.connect(source, through: inlet) { [self] value in
                let owed: Subscribers.Demand? = pacer.noteValue(from: side)
                let madeRow: Bool = outlet.withTurn {
                    queue.value.append(value)
                    return queue.value.count == 1 && laneFilled()
                }
                if madeRow { pacer.pump() }
                return owed ?? .none
            } onCompletion: { [self] completion in
                outlet.withTurn {
                    rowLimit = min(rowLimit, rows.count + queue.value.count)
                    if completion.error != nil || rows.count == rowLimit { outlet.end(completion) }
                }
            }
        }
        return { [unowned(unsafe) self] in
            if queue.value.count == 1 { emptyLanes &+= 1 }
            return queue.value.popFirst().unsafelyUnwrapped
        }
    }

    /// Subscribes to the sources. `takeRow` takes one value from every lane.
    @inlinable func start(takeRow: @escaping () -> Output) {
        self.takeRow = takeRow
        if connections.isEmpty { outlet.send(completion: .finished) }
        for connect in connections { connect() }
        connections = []
        outlet.open { [pacer] in pacer.add($0) }
    }

    /// Returns whether that completed a row.
    @inlinable func laneFilled() -> Bool {
        emptyLanes &-= 1
        guard emptyLanes == 0, let row: Output = takeRow?() else { return false }
        rows.increment()
        outlet.emit(row)
        if rows.count == rowLimit { outlet.end(.finished) }
        return true
    }
}

/// A count that one thread at a time raises and any thread reads.
@usableFromInline final class Counter: Sendable {
    @usableFromInline let storage: Atomic<Int> = Atomic(0)

    @inlinable init() {}

    @inlinable var count: Int { storage.load(ordering: .relaxed) }

    @inlinable func increment() { storage.store(count &+ 1, ordering: .relaxed) }
}
