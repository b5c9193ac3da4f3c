/// Combines the newest values of any number of sources, whatever their types.
///
/// Each source has a typed lane of its own, so nothing is boxed. The gate guards the state.
@usableFromInline final class Combiner<Output, Failure: Error>: Outlet<Output, Failure>, @unchecked Sendable {
    @usableFromInline @exclusivity(unchecked) var takeRow: Producer<Output>?
    @usableFromInline @exclusivity(unchecked) var inlets: JoinInlets
    @usableFromInline @exclusivity(unchecked) var silentLanes: Int
    @usableFromInline @exclusivity(unchecked) var unfinishedLanes: Int
    /// Whether a lane has finished with no value, so that there will never be a row.
    @usableFromInline @exclusivity(unchecked) var isBarren: Bool
    /// The lane to look at first, so that they take turns.
    @usableFromInline @exclusivity(unchecked) var nextLane: JoinInlet?

    @inlinable init(receiver: Receiver<Output, Failure>) {
        inlets = JoinInlets()
        silentLanes = 0
        unfinishedLanes = 0
        isBarren = false
        super.init("combineLatest", receiver: receiver)
    }

    /// Adds a lane for `source`. Add them all, set `takeRow`, and then connect each.
    @inlinable func lane<Source: Publisher>(for source: Source) -> JoinLane<Source.Output?> {
        let lane = JoinLane<Source.Output?>(nil)
        inlets.append(lane)
        silentLanes += 1
        unfinishedLanes += 1
        add(lane)
        return lane
    }

    /// The newest value of `lane`, for `takeRow`.
    @inlinable @inline(__always) func read<Value>(_ lane: JoinLane<Value?>) -> Value { lane.values.unsafelyUnwrapped }

    @inlinable @inline(__always) func connect<Value>(
        _ source: some Publisher<Value, Failure>, to lane: JoinLane<Value?>
    ) {
        open()
        lane.send(QueueMark(reserve: reserve, keepsNewest: true))
        CombinerFeeder(self, lane: lane).read(source)
    }

    @usableFromInline override var cause: String? {
        waiting(for: members.map { ($0 as? JoinInlet)?.valueCount.value == 0 }) ?? super.cause
    }

    /// The first order of each source takes in what was requested while it opened.
    @usableFromInline override func didRequest(_ added: Subscribers.Demand) { if isOpen { resume() } }

    /// Under limited demand it asks one lane per drain, so that lanes which answer at once make no row that must be skipped.
    @usableFromInline override func refill() {
        guard requests.isEmpty else { return }
        if demand.isUnlimited || isBarren && appetite > 0 {
            inlets.visit { keep(.max, from: $0) }
        } else if silentLanes == 0, demand.count > 0 {
            let start = nextLane
            repeat {
                guard let inlet = nextLane ?? inlets.first else { return }
                nextLane = inlet.next
                if keepWindow(from: inlet) { return }
            } while nextLane !== start
        }
    }

    @usableFromInline override func discardState() {
        takeRow = nil
        nextLane = nil
        exchange(&inlets, with: JoinInlets()).release()
    }

    /// A lane is read from the start, so that the first row is there when it is requested.
    @usableFromInline func firstOrder(from inlet: Inlet) -> Subscribers.Demand {
        withTurn {
            let window = Subscribers.Demand.window
            let ahead = silentLanes > 1 ? window : max(1, min(appetite, window))
            return inlet.topUp(to: demand.isUnlimited ? .max : ahead + reserve)
        }
    }
}

@_eagerMove @usableFromInline struct CombinerFeeder<Input, Failure: Error, Row>: Feeder {
    @usableFromInline let combiner: Combiner<Row, Failure>
    @usableFromInline let lane: JoinLane<Input?>

    @inlinable init(_ combiner: Combiner<Row, Failure>, lane: JoinLane<Input?>) {
        self.combiner = combiner
        self.lane = lane
    }

    @inlinable var junction: Junction { combiner }
    @inlinable var inlet: Inlet { lane }
    @inlinable var firstDemand: Subscribers.Demand { combiner.firstOrder(from: lane) }

    @inlinable func accept(_ input: Input) -> Subscribers.Demand {
        let ownsGate = combiner.gate.enter()
        let displaced = exchange(&lane.values, with: input)
        if displaced == nil {
            combiner.silentLanes &-= 1
            lane.valueCount.add(1)
        }
        lane.noteUse()
        if combiner.silentLanes == 0, let row = combiner.takeRow.produceInPlace() {
            if lane.credit != .max { combiner.needsDrain = true }
            combiner.emit(row, keepingNewest: 1)
        }
        combiner.endTurn(ownsGate: ownsGate)
        release(displaced)
        return .none
    }

    @inlinable func accept(completion: Subscribers.Completion<Failure>) {
        guard completion.error == nil else { return combiner.send(completion: completion) }
        combiner.withTurn {
            combiner.unfinishedLanes -= 1
            if combiner.unfinishedLanes == 0 { combiner.end(.finished) }
            if lane.values == nil { (combiner.isBarren, combiner.needsDrain) = (true, true) }
        }
    }
}
