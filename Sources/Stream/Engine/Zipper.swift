import Synchronization

/// Pairs up the values of any number of sources, whatever their types.
///
/// Each source has a typed queue of its own, so nothing is boxed. The outlet's gate guards the state.
@usableFromInline final class Zipper<Output, Failure: Error>: @unchecked Sendable {
    @usableFromInline let outlet: Outlet<Output, Failure>
    @usableFromInline let pacer: Pacer
    @usableFromInline let rows: Counter = Counter()
    @usableFromInline @exclusivity(unchecked) var takeRow: Producer<Output>?
    @usableFromInline @exclusivity(unchecked) var connections: [() -> Void] = []
    @usableFromInline let emptyLanes: Cell<Int> = Cell(0)
    /// The number of rows after which a finished source has nothing left.
    @usableFromInline @exclusivity(unchecked) var rowLimit: Int = .max

    @inlinable init<S: Subscriber<Output, Failure>>(_ subscriber: S) {
        outlet = Outlet(subscriber)
        pacer = Pacer(request: outlet.request(_:from:)) { [rows] arrivals in arrivals - rows.count < Pacer.window }
    }

    /// The values of one source that wait for the others. Calling it takes the oldest.
    @usableFromInline struct Lane<Value> {
        @usableFromInline let queue: Cell<RingBuffer<Value>>
        @usableFromInline let emptyLanes: Cell<Int>

        @inlinable init(queue: Cell<RingBuffer<Value>>, emptyLanes: Cell<Int>) {
            self.queue = queue
            self.emptyLanes = emptyLanes
        }

        @inlinable @inline(__always) func callAsFunction() -> Value {
            if queue.value.count == 1 { emptyLanes.value &+= 1 }
            return queue.value.popFirst().unsafelyUnwrapped
        }
    }

    /// Adds a source.
    @inlinable func lane<Source: Publisher>(_ source: Source) -> Lane<Source.Output> where Source.Failure == Failure {
        let queue: Cell<RingBuffer<Source.Output>> = Cell(RingBuffer())
        let inlet: Inlet = outlet.inlets.add()
        let side: Int = pacer.addSide(inlet)
        emptyLanes.value += 1
        connections.append { [self] in
            outlet.connect(source, through: inlet) { [pacer] in
                pacer.noteSubscription(of: side)
            } onValue: { [self] value in
                let owed: Subscribers.Demand? = pacer.noteValue(from: side)
                let ownsGate: Bool = outlet.gate.enter()
                queue.value.append(value)
                let madeRow: Bool = queue.value.count == 1 && laneFilled()
                outlet.endTurn(ownsGate: ownsGate)
                if madeRow { pacer.pump() }
                return owed ?? .none
            } onCompletion: { [self] completion in
                outlet.withTurn {
                    rowLimit = min(rowLimit, rows.count + queue.value.count)
                    if completion.error != nil || rows.count == rowLimit { outlet.end(completion) }
                }
            }
        }
        return Lane(queue: queue, emptyLanes: emptyLanes)
    }

    /// Subscribes to the sources. `takeRow` takes one value from every lane.
    @inlinable func start(takeRow: @escaping () -> Output) {
        self.takeRow = Producer(takeRow)
        if connections.isEmpty { outlet.send(completion: .finished) }

        outlet.open { [pacer] in pacer.add($0) }
        for connect in connections { connect() }
        connections = []
    }

    /// Returns whether that completed a row.
    @inlinable @inline(__always) func laneFilled() -> Bool {
        emptyLanes.value &-= 1
        guard emptyLanes.value == 0, let row: Output = takeRow.produceInPlace() else { return false }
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
