/// The values of one source that wait for the others.
@usableFromInline typealias ZipLane<Value> = JoinLane<ShortQueue<Value>>

/// Pairs up the values of any number of sources, whatever their types.
///
/// Each source has a typed queue of its own, so nothing is boxed. The gate guards the state.
@usableFromInline final class Zipper<Output, Failure: Error>: Outlet<Output, Failure>, @unchecked Sendable {
    @usableFromInline @exclusivity(unchecked) var takeRow: Producer<Output>?
    @usableFromInline @exclusivity(unchecked) var inlets: JoinInlets
    @usableFromInline @exclusivity(unchecked) var emptyLanes: Int
    @usableFromInline @exclusivity(unchecked) var rows: Int
    /// The number of rows after which a finished source has nothing left.
    @usableFromInline @exclusivity(unchecked) var rowLimit: Int

    @inlinable init(receiver: Receiver<Output, Failure>) {
        inlets = JoinInlets()
        emptyLanes = 0
        rows = 0
        rowLimit = .max
        super.init("zip", receiver: receiver)
    }

    /// Adds a lane for `source`. Add them all, set `takeRow`, and then connect each.
    @inlinable func lane<Source: Publisher>(for source: Source) -> ZipLane<Source.Output> {
        let lane = ZipLane<Source.Output>(ShortQueue())
        inlets.append(lane)
        emptyLanes += 1
        add(lane)
        return lane
    }

    /// The oldest value of `lane`, for `takeRow`.
    @inlinable @inline(__always) func read<Value>(_ lane: ZipLane<Value>) -> Value {
        lane.noteUse()
        lane.valueCount.add(-1)
        if lane.valueCount.value == 0 { emptyLanes &+= 1 }
        return lane.values.popFirst().unsafelyUnwrapped
    }

    @inlinable @inline(__always) func connect<Value>(_ source: some Publisher<Value, Failure>, to lane: ZipLane<Value>)
    {
        open()
        lane.send(QueueMark(reserve: reserve))
        ZipperFeeder(self, lane: lane).read(source)
    }

    @usableFromInline override var cause: String? {
        demand.count > 0 ? waiting(for: members.map { ($0 as? JoinInlet)?.valueCount.value == 0 }) : "waits for demand"
    }

    @usableFromInline override var status: Status {
        var status = super.status
        for case let lane as JoinInlet in members { status.heldCount += lane.valueCount.value }
        return status
    }

    /// The first order of each source takes in what was requested while it opened.
    @usableFromInline override func didRequest(_ added: Subscribers.Demand) { if isOpen { resume() } }

    @usableFromInline override func refill() {
        if requests.isEmpty { inlets.visit { keepWindow(from: $0) } }
    }

    @usableFromInline override func discardState() {
        takeRow = nil
        exchange(&inlets, with: JoinInlets()).release()
    }

    @inlinable @inline(__always) func laneFilled() {
        emptyLanes &-= 1
        guard emptyLanes == 0, let row = takeRow.produceInPlace() else { return }
        rows &+= 1
        // A lane is refilled when half of a window is left, so with unlimited demand no other row needs a look.
        if rows & 15 == 0 || !demand.isUnlimited { needsDrain = true }
        emit(row)
        if rows == rowLimit { end(.finished) }
    }
}

@_eagerMove @usableFromInline struct ZipperFeeder<Input, Failure: Error, Row>: Feeder {
    @usableFromInline let zipper: Zipper<Row, Failure>
    @usableFromInline let lane: ZipLane<Input>

    @inlinable init(_ zipper: Zipper<Row, Failure>, lane: ZipLane<Input>) {
        self.zipper = zipper
        self.lane = lane
    }

    @inlinable var junction: Junction { zipper }
    @inlinable var inlet: Inlet { lane }
    @inlinable var firstDemand: Subscribers.Demand { zipper.withTurn { lane.topUp(to: zipper.joinWindow) } }

    @inlinable func accept(_ input: Input) -> Subscribers.Demand {
        let ownsGate = zipper.gate.enter()
        lane.values.append(input)
        lane.valueCount.add(1)
        if lane.valueCount.value == 1 { zipper.laneFilled() }
        zipper.endTurn(ownsGate: ownsGate)
        return .none
    }

    @inlinable func accept(completion: Subscribers.Completion<Failure>) {
        guard completion.error == nil else { return zipper.send(completion: completion) }
        zipper.withTurn {
            zipper.rowLimit = min(zipper.rowLimit, zipper.rows + lane.valueCount.value)
            if zipper.rows == zipper.rowLimit { zipper.end(completion) }
        }
    }
}
