/// A step that makes its values from those of several sources, whatever their types.
///
/// Each source has a typed side of its own, so nothing is boxed. The gate guards the state.
@_fixed_layout @usableFromInline class Join<Output, Failure: Error>: Outlet<Output, Failure>, @unchecked Sendable {
    @usableFromInline let backlog: Backlog
    @usableFromInline @exclusivity(unchecked) final var takeRow: Producer<Output>?
    @usableFromInline @exclusivity(unchecked) final var inlets = ContiguousArray<JoinInlet>()
    @usableFromInline @exclusivity(unchecked) final var emptySides = 0
    @usableFromInline @exclusivity(unchecked) final var connectedSides = 0
    /// Whether a side has failed, and its values may yet be used.
    @usableFromInline @exclusivity(unchecked) final var isFailing = false

    @inlinable override init(_ name: StaticString, receiver: Receiver<Output, Failure>?, role: Role = .relay) {
        backlog = Backlog(name, .join)
        super.init(name, receiver: receiver, role: role)
    }

    /// Add all sides, set `takeRow`, and then connect each.
    @inlinable final func addSide<Store>(_ empty: Store) -> JoinSide<Store> {
        let side = adding(JoinSide(empty, behind: backlog))
        inlets.append(side)
        emptySides += 1
        return side
    }

    final var sides: [JoinInlet] { members.compactMap { $0 as? JoinInlet } }

    /// Runs `subscribe` for a side that queues its values.
    @inlinable @inline(__always) final func connectQueue(_ side: JoinInlet, by subscribe: () -> Void) {
        open()
        side.send(QueueMark())
        if connectedSides == 0 { backlog.add() }
        subscribe()
        let isLast = withTurn {
            connectedSides += 1
            if isFailing { needsDrain = true }
            return connectedSides == inlets.count
        }
        if isLast { backlog.remove() }
    }

    /// Fails once the side's queued values have met those that the other sides have ready.
    @usableFromInline final func sideFailed(_ side: JoinInlet, with error: any Error) {
        guard side.valueCount.value > 0 else { return fail(with: error, isPatient: false) }
        announce(error)
        Cancellation.asOneStep { update { isFailing = true } }
    }

    @usableFromInline override var status: Status {
        var status = super.status
        if role != .state { for side in sides { status.heldCount += side.valueCount.value } }
        return status
    }

    /// The first order of each source takes in what was requested while it opened.
    @usableFromInline override final func didRequest(_ added: Subscribers.Demand) { if isOpen { wake() } }

    @usableFromInline override func refill() {
        if requests.isEmpty { for inlet in inlets { keepWindow(from: inlet) } }
        guard isFailing, connectedSides == inlets.count, !hasRequestsToMake else { return }
        // With demand, every side has been asked, and has sent all that it can for now.
        if demand.count > 0 || !isMarked || feedsAJoin { end(with: nil, isPatient: false) }
    }

    @usableFromInline override func discardState() {
        (takeRow, inlets) = (nil, [])
        backlog.cancel()
    }
}

/// One source of a join, apart from its values. The join's gate guards it.
@usableFromInline class JoinInlet: Inlet, @unchecked Sendable {
    /// How many of its values the join has.
    @usableFromInline let valueCount = Tally()
}

/// A join's inlet with its values. It is generic over their store as a whole, so that its `deinit` has no type to look up.
@usableFromInline final class JoinSide<Store>: JoinInlet, @unchecked Sendable {
    @usableFromInline @exclusivity(unchecked) var values: Store

    @inlinable init(_ empty: Store, behind backlog: Backlog) {
        values = empty
        super.init(.end, behind: backlog)
    }
}
