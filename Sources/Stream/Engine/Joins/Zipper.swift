/// The values of one source that wait for the others.
@usableFromInline typealias ZipSide<Value> = JoinSide<ShortQueue<Value>>

/// Pairs up the values of any number of sources.
@_fixed_layout @usableFromInline final class Zipper<Output, Failure: Error>: Join<Output, Failure>, @unchecked Sendable
{
    @usableFromInline @exclusivity(unchecked) var rows = 0
    /// The number of rows after which a finished source has nothing left.
    @usableFromInline @exclusivity(unchecked) var rowLimit = Int.max

    @inlinable init(receiver: Receiver<Output, Failure>) { super.init("zip", receiver: receiver) }

    @inlinable func side<Source: Publisher>(for source: Source) -> ZipSide<Source.Output> { addSide(ShortQueue()) }

    /// The oldest value of `side`, for `takeRow`.
    @inlinable @inline(__always) func read<Value>(_ side: ZipSide<Value>) -> Value {
        side.noteUse()
        side.valueCount.add(-1)
        if side.valueCount.value == 0 { emptySides &+= 1 }
        return side.values.popFirst().unsafelyUnwrapped
    }

    @inlinable @inline(__always) func connect<Value>(_ source: some Publisher<Value, Failure>, to side: ZipSide<Value>)
    {
        connectQueue(side) { ZipperFeeder(self, side: side).connect(to: source) }
    }

    @usableFromInline override var cause: String? {
        demand.count > 0 ? waiting(for: sides.map { $0.valueCount.value == 0 }) : "waits for demand"
    }

    /// A sequence keeps up with a source that cannot wait, so that the rows queue where a shared source heeds them.
    /// It also meets all that a failed side has left.
    @usableFromInline override func refill() {
        let longest = isMarked && requests.isEmpty ? inlets.lazy.map { $0.valueCount.value }.max() ?? 0 : 0
        if longest >= (isFailing ? 1 : 2 * Subscribers.Demand.window) {
            for inlet in inlets where inlet.valueCount.value == 0 && inlet.isSequence { keep(longest, from: inlet) }
        }
        super.refill()
    }

    @inlinable @inline(__always) func sideFilled() {
        emptySides &-= 1
        guard emptySides == 0, let row = takeRow.produceInPlace() else { return }
        rows &+= 1
        // A side is refilled when half of a window is left, so with unlimited demand no other row needs a look.
        if rows & 15 == 0 || !demand.isUnlimited { needsDrain = true }
        emit(row)
        if rows == rowLimit { end(.finished) }
    }
}

@_eagerMove @usableFromInline struct ZipperFeeder<Input, Failure: Error, Row>: Feeder {
    @usableFromInline let zipper: Zipper<Row, Failure>
    @usableFromInline let side: ZipSide<Input>

    @inlinable init(_ zipper: Zipper<Row, Failure>, side: ZipSide<Input>) {
        self.zipper = zipper
        self.side = side
    }

    @inlinable var station: Station { zipper }
    @inlinable var inlet: Inlet { side }
    @inlinable var firstDemand: Subscribers.Demand { zipper.withTurn { side.topUp(to: zipper.joinWindow) } }

    @inlinable func accept(_ input: Input) -> Subscribers.Demand {
        let ownsGate = zipper.gate.enter()
        side.values.append(input)
        side.valueCount.add(1)
        if side.valueCount.value == 1 { zipper.sideFilled() }
        if side.valueCount.value.isMultiple(of: 2 * Subscribers.Demand.window), side.valueCount.value > 0 {
            zipper.needsDrain = true
        }
        zipper.endTurn(ownsGate: ownsGate)
        return .none
    }

    @inlinable func accept(completion: Subscribers.Completion<Failure>) {
        if let error = completion.error { zipper.sideFailed(side, with: error) }
        zipper.withTurn {
            zipper.rowLimit = min(zipper.rowLimit, zipper.rows + side.valueCount.value)
            if zipper.rows == zipper.rowLimit { zipper.end(.finished) }
        }
    }
}
