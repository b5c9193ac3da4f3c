/// Combines the newest values of any number of sources.
@_fixed_layout @usableFromInline
final class Combiner<Output, Failure: Error>: Join<Output, Failure>, @unchecked Sendable {
    @usableFromInline @exclusivity(unchecked) var finishedSides = 0
    /// Whether a side has finished with no value, so that there will never be a row.
    @usableFromInline @exclusivity(unchecked) var isBarren = false
    /// How many values in a row have been sent from inside a delivery, and changed nothing.
    @usableFromInline @exclusivity(unchecked) var echoCount = 0
    /// The side to look at first, so that they take turns.
    @usableFromInline @exclusivity(unchecked) var nextSide = 0

    @inlinable init(receiver: Receiver<Output, Failure>) {
        super.init("combineLatest", receiver: receiver, role: .state)
    }

    @inlinable func side<Source: Publisher>(for source: Source) -> JoinSide<Source.Output?> { addSide(nil) }

    /// The newest value of `side`, for `takeRow`.
    @inlinable @inline(__always) func read<Value>(_ side: JoinSide<Value?>) -> Value { side.values.unsafelyUnwrapped }

    @inlinable @inline(__always) func connect<Value>(
        _ source: some Publisher<Value, Failure>, to side: JoinSide<Value?>
    ) {
        open()
        side.send(QueueMark(.newest))
        CombinerFeeder(self, side: side).connect(to: source)
    }

    @usableFromInline override var cause: String? {
        waiting(for: sides.map { $0.valueCount.value == 0 }) ?? super.cause
    }

    /// Under limited demand it asks one side per drain, so that sides which answer at once make no row that must be skipped.
    @usableFromInline override func refill() {
        guard requests.isEmpty else { return }
        if demand.isUnlimited || isBarren && demand.count > 0 {
            for inlet in inlets { keep(.max, from: inlet) }
        } else if emptySides == 0, demand.count > 0 {
            for _ in inlets {
                defer { nextSide = (nextSide + 1) % inlets.count }
                if keepWindow(from: inlets[nextSide]) { return }
            }
        }
    }

    /// A side is read from the start, so that the first row is there when it is requested.
    @usableFromInline func firstOrder(from inlet: Inlet) -> Subscribers.Demand {
        withTurn {
            let window = Subscribers.Demand.window
            let ahead = emptySides > 1 ? window : max(1, min(demand.count, window))
            return inlet.topUp(to: demand.isUnlimited ? .max : ahead)
        }
    }
}

@_eagerMove @usableFromInline struct CombinerFeeder<Input, Failure: Error, Row>: Feeder {
    @usableFromInline let combiner: Combiner<Row, Failure>
    @usableFromInline let side: JoinSide<Input?>

    @inlinable init(_ combiner: Combiner<Row, Failure>, side: JoinSide<Input?>) {
        self.combiner = combiner
        self.side = side
    }

    @inlinable var station: Station { combiner }
    @inlinable var inlet: Inlet { side }
    @inlinable var firstDemand: Subscribers.Demand { combiner.firstOrder(from: side) }

    @inlinable func accept(_ input: Input) -> Subscribers.Demand {
        let ownsGate = combiner.gate.enter()
        let displaced = exchange(&side.values, with: input)
        if displaced == nil {
            combiner.emptySides &-= 1
            side.valueCount.add(1)
            // From here on no side waits for another, so a shared source may pause for any of them.
            if combiner.emptySides == 0 { combiner.backlog.cancel() }
        }
        side.noteUse()
        // A subscriber that writes an input back would otherwise be answered for ever.
        let isEcho = (!ownsGate || NestedSend.isBeingDelivered) && areKnownEqual(displaced, side.values)
        combiner.echoCount = isEcho ? combiner.echoCount &+ 1 : 0
        if side.credit != .max { combiner.needsDrain = true }
        if combiner.emptySides == 0, combiner.echoCount < 2, let row = combiner.takeRow.produceInPlace() {
            combiner.emit(row, keepingNewest: 1)
        }
        combiner.endTurn(ownsGate: ownsGate)
        release(displaced)
        return .none
    }

    @inlinable func accept(completion: Subscribers.Completion<Failure>) {
        guard completion.error == nil else { return combiner.send(completion: completion) }
        combiner.withTurn {
            combiner.finishedSides += 1
            if combiner.finishedSides == combiner.inlets.count { combiner.end(.finished) }
            if side.values == nil { (combiner.isBarren, combiner.needsDrain) = (true, true) }
        }
    }
}
