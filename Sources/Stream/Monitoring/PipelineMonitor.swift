/// Shows what running pipelines have done, what their steps hold, and why nothing moves.
///
///     let monitor = PipelineMonitor()
///     orders.asyncMap(ship).monitor("orders", in: monitor).sink { … }
///     …
///     print(monitor.report())
///
/// Any thread may look at any time. Looking never waits for a delivery, runs none of the program's closures and shows no
/// values, and a monitor keeps no subscription alive. The figures of a pipeline that is moving may be a value apart.
public final class PipelineMonitor: Sendable {
    /// The figures of one point, summed over the subscriptions through it.
    public struct Point: Sendable, Equatable {
        /// The values that have passed, since the start.
        public let valueCount: Int
        /// The failures that have passed, since the start.
        public let failureCount: Int
        /// The subscriptions that are live now.
        public let subscriptionCount: Int
        /// What has been requested and not yet delivered.
        public let demand: Subscribers.Demand
        /// The values that wait in the steps before the point.
        public let heldCount: Int
    }

    private let clock: MonitorClock
    private let points = Locked<[String: MonitoredPoint]>([:])

    /// Creates a monitor in real time.
    public init() {
        clock = MonitorClock(read: nil)
    }

    /// Creates a monitor on the clock of `scheduler`, such as a virtual one.
    public init<S: Scheduler & Sendable>(scheduler: S)
    where S.SchedulerTimeType: Sendable, S.SchedulerTimeType.Stride == SchedulerDuration {
        let start = scheduler.now
        clock = MonitorClock { start.distance(to: scheduler.now).magnitude }
    }

    /// The figures of the point that `monitor(_:in:)` has given this name, if it has.
    public subscript(name: String) -> Point? {
        guard let reading = points.withLock({ $0[name] })?.read() else { return nil }
        return Point(
            valueCount: reading.valueCount, failureCount: reading.failureCount,
            subscriptionCount: reading.subscriptionCount, demand: reading.demand, heldCount: reading.heldCount)
    }

    /// Text for a person, within 120 columns: each point, and the steps before it that hold or wait, nearest first.
    public func report() -> String {
        let readings = readAll()
        let now = clock.now
        guard !readings.isEmpty else { return "No pipeline is monitored." }
        return readings.flatMap { $0.reading.report(named: $0.name, at: now) }.joined(separator: "\n")
    }

    /// The figures in Prometheus's text format, with each point's name in the label `point`.
    public func prometheusText() -> String {
        let readings = readAll()
        let now = clock.now
        return Metric.all.map { $0.text(for: readings, at: now) }.joined()
    }

    @usableFromInline func register(_ name: String) -> MonitoredPoint {
        points.withLock { points in
            let point = points[name] ?? MonitoredPoint(name, clock: clock)
            points[name] = point
            return point
        }
    }

    private func readAll() -> [(name: String, reading: Reading)] {
        points.withLock { Array($0.values) }.sorted { $0.name < $1.name }.map { ($0.name, $0.read()) }
    }
}
