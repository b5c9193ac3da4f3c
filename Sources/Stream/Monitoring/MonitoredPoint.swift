import Synchronization

/// A monitor's time, in nanoseconds.
@usableFromInline struct MonitorClock: Sendable {
    /// Nil for the system's coarse clock, which is cheap enough to read for each value.
    @usableFromInline let read: (@Sendable () -> Int64)?

    @inlinable @inline(__always) var now: Int64 { read?() ?? coarseUptime() }
}

/// The subscriptions under one name.
@usableFromInline final class MonitoredPoint: Sendable {
    private struct State {
        var meters: [ObjectIdentifier: Meter] = [:]
        /// The counts of the subscriptions that are gone.
        var retired = Reading()
    }

    let name: String
    let clock: MonitorClock
    private let state = Locked(State())

    init(_ name: String, clock: MonitorClock) {
        self.name = name
        self.clock = clock
    }

    func add(_ meter: Meter) { state.withLock { $0.meters[ObjectIdentifier(meter)] = meter } }

    func retire(_ meter: Meter) {
        state.withLock { state in
            state.meters[ObjectIdentifier(meter)] = nil
            state.retired.count(meter)
        }
    }

    func read() -> Reading {
        var (meters, reading) = state.withLock { (Array($0.meters.values), $0.retired) }
        var walk = Walk()
        while let meter = meters.popLast() {
            reading.count(meter)
            guard let tap = meter.tap, !tap.isClosed else { continue }
            reading.subscriptionCount += 1
            reading.demand += Subscribers.Demand(count: meter.demand)
            if meter.isDelivering.load(ordering: .relaxed) {
                reading.busyCount += 1
                reading.busySince = min(reading.busySince, meter.lastValueTime.load(ordering: .relaxed))
            } else if meter.demand == 0 {
                reading.idleCount += 1
            }
            walk.visit(tap)
        }
        reading.steps = walk.lines
        return reading
    }
}

/// What a point and the steps before it look like now.
struct Reading {
    var valueCount = 0
    var failureCount = 0
    var lastValueTime: Int64?
    var subscriptionCount = 0
    var demand = Subscribers.Demand.none
    /// The subscribers that have not returned from a value, and since when the slowest has not.
    var busyCount = 0
    var busySince = Int64.max
    /// The subscribers that have returned, and are not asking.
    var idleCount = 0
    var steps: [Walk.Line] = []

    var heldCount: Int { steps.reduce(0) { $0 + $1.heldCount } }

    mutating func count(_ meter: Meter) {
        valueCount += meter.valueCount.value
        if meter.hasFailed.load(ordering: .relaxed) { failureCount += 1 }
        let time = meter.lastValueTime.load(ordering: .relaxed)
        if time > lastValueTime ?? .min { lastValueTime = time }
    }
}
