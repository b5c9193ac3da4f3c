/// The requests that a junction has yet to make of its upstreams. It lives behind the junction's gate.
@usableFromInline struct RequestQueue {
    typealias Request = (inlet: Inlet, demand: Subscribers.Demand)

    /// They are made as soon as the gate is free.
    private var due: RingBuffer<Request>?
    /// The inlets whose requests wait until the subscriber has caught up.
    private var withheld: [Inlet]?
    /// How many values have gone out on the mark alone since there last was demand.
    @usableFromInline var overdraft = 0
    @usableFromInline var borrowedTurns = 0

    var hasDue: Bool { due?.isEmpty == false }
    var hasWithheld: Bool { withheld != nil }

    @usableFromInline mutating func add(_ demand: Subscribers.Demand, for inlet: Inlet) {
        if due == nil { due = RingBuffer() }
        due?.append((inlet, demand))
    }

    mutating func takeDue() -> Request? { due?.popFirst() }

    /// Holds back a request for one value.
    mutating func withhold(from inlet: Inlet) {
        if inlet.withheld == 0, withheld?.append(inlet) == nil { withheld = [inlet] }
        inlet.withheld += 1
    }

    /// Call it when no value is held.
    mutating func releaseWithheld(hasDemand: Bool) {
        if hasDemand { overdraft = 0 }
        guard overdraft == 0, let inlets = withheld.take() else { return }
        for inlet in inlets { add(.max(exchange(&inlet.withheld, with: 0)), for: inlet) }
    }
}

/// Work that takes a place among a junction's requests, so that it runs with the gate free and on a flat stack.
@usableFromInline final class Errand: Inlet, @unchecked Sendable {
    private let work: () -> Void

    @usableFromInline init(_ work: @escaping () -> Void) {
        self.work = work
        super.init(.end)
    }

    @usableFromInline override func request(_ demand: Subscribers.Demand) { work() }
}

extension Junction {
    /// Call it from `refill` or `discardState`.
    @usableFromInline final func afterTurn(run errand: Errand) { requests.add(.max(1), for: errand) }

    /// Requests from an upstream that sends to this junction.
    ///
    /// Inside a turn, whatever the upstream sends can only be held, and an endless sequence would never stop. So it is
    /// asked for one window first. If it fills that at once, the rest of the request waits for the turn to end.
    @usableFromInline final func request(_ demand: Subscribers.Demand, from inlet: Inlet) {
        let window = Subscribers.Demand.window
        guard demand > window, gate.isHeldByCurrentThread else { return inlet.request(demand) }
        let turnsBefore = requests.borrowedTurns
        inlet.request(.max(window))
        guard requests.borrowedTurns &- turnsBefore >= window else { return inlet.request(demand - window) }
        // It may have been replaying, and be unable to wait for what comes next.
        if demand == .unlimited { inlet.mark() }
        requests.add(demand - window, for: inlet)
        needsDrain = true
    }

    /// Requests one value now or, if the subscriber is more than a window behind, once it has caught up.
    @usableFromInline final func requestOneInStep(from inlet: Inlet) {
        let isWithheld =
            !demand.isUnlimited
            && withTurn {
                guard surplus + requests.overdraft > Subscribers.Demand.window else { return false }
                requests.withhold(from: inlet)
                needsDrain = true
                return true
            }
        if !isWithheld { inlet.request(.max(1)) }
    }

    /// Notes, inside a turn, that a value goes out on the mark alone. Its `creditor` must wait for real demand.
    @usableFromInline final func overdraw(withholdingFrom creditor: Inlet?) {
        requests.overdraft += 1
        // Only one value was asked for, however many have come.
        guard let creditor, creditor.withheld == 0 else { return }
        requests.withhold(from: creditor)
        needsDrain = true
    }

    /// Orders enough from `inlet` that, with the `queued` values, `wanted` are in hand or on their way.
    ///
    /// Call it from `refill`. With `inBulk`, it waits until half are used up. Returns whether it has ordered any.
    @discardableResult @usableFromInline final func order(
        upTo wanted: Int, from inlet: Inlet, queued: Int = 0, inBulk: Bool
    ) -> Bool {
        guard inlet.onOrder != .max, !inlet.isClosed else { return false }
        let covered = inlet.onOrder + queued
        guard covered < wanted, !inBulk || covered <= wanted / 2 else { return false }
        requests.add(wanted == .max ? .unlimited : .max(wanted - covered), for: inlet)
        inlet.onOrder = wanted == .max ? .max : wanted - queued
        return true
    }
}

extension Inlet {
    /// Counts a value against the order, inside a turn. One that came on the mark alone is not counted.
    @inlinable @inline(__always) final func noteArrival() {
        if onOrder > 0, onOrder != .max { onOrder &-= 1 }
    }
}
