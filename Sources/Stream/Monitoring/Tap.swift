import Synchronization

extension Publisher {
    /// Makes this a point of `monitor`, which counts what passes here and can tell what the steps before it wait for.
    ///
    /// One point at the end of a pipeline is enough. All subscriptions under one name are added up.
    ///
    /// - Demand: passed on unchanged, as are the order and the threads.
    @_disfavoredOverload @inlinable public func monitor(_ name: String, in monitor: PipelineMonitor)
        -> MonitoredPublisher<Self>
    {
        MonitoredPublisher(upstream: self, point: monitor.register(name))
    }
}

/// The result of `monitor(_:in:)`.
public struct MonitoredPublisher<Upstream: Publisher>: Publisher {
    /// The type of the values.
    public typealias Output = Upstream.Output
    /// The type of the error.
    public typealias Failure = Upstream.Failure

    @usableFromInline let upstream: Upstream
    @usableFromInline let point: MonitoredPoint

    @inlinable init(upstream: Upstream, point: MonitoredPoint) {
        self.upstream = upstream
        self.point = point
    }

    /// Attaches `subscriber`.
    @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        upstream.subscribe(TapStage(downstream: subscriber, tap: Tap(at: point)))
    }
}

extension MonitoredPublisher: Sendable where Upstream: Sendable {}

/// What one subscription has seen at a point. Its subscriber's calls never overlap, so each count has one writer.
@usableFromInline final class Meter: @unchecked Sendable {
    /// All that has been requested, from the start.
    @usableFromInline let requested = AtomicDemand()
    @usableFromInline let valueCount = Tally()
    @usableFromInline let isDelivering = Atomic(false)
    /// When the last value came, in the monitor's nanoseconds.
    @usableFromInline let lastValueTime = Atomic<Int64>(.min)
    let hasFailed = Atomic(false)
    /// It is set once, before the point knows of this meter.
    weak var tap: Tap?

    var demand: Int { max(0, requested.count.plus(-valueCount.value)) }
}

/// The subscription at a point. The point holds only its meter, and so keeps nothing alive.
@usableFromInline final class Tap: Inlet, @unchecked Sendable {
    @usableFromInline let meter = Meter()
    @usableFromInline let clock: MonitorClock
    private let point: MonitoredPoint

    @usableFromInline init(at point: MonitoredPoint) {
        self.point = point
        clock = point.clock
        super.init()
        meter.tap = self
        point.add(meter)
    }

    deinit { point.retire(meter) }

    @usableFromInline override func request(_ demand: Subscribers.Demand) {
        meter.requested.add(demand)
        super.request(demand)
    }

    @inlinable @inline(__always) func noteValue() {
        meter.lastValueTime.store(clock.now, ordering: .relaxed)
        meter.valueCount.add(1)
        meter.isDelivering.store(true, ordering: .relaxed)
    }

    @usableFromInline func noteReturned(_ demand: Subscribers.Demand) { meter.requested.add(demand) }

    /// Returns false if a cancel came first.
    @usableFromInline func complete(hasFailed: Bool) -> Bool {
        guard finish() else { return false }
        meter.hasFailed.store(hasFailed, ordering: .relaxed)
        return true
    }
}

@_eagerMove @usableFromInline struct TapStage<Downstream: Subscriber>: Stage {
    @usableFromInline typealias Failure = Downstream.Failure

    @usableFromInline let downstream: Downstream
    @usableFromInline let tap: Tap

    @inlinable init(downstream: Downstream, tap: Tap) {
        self.downstream = downstream
        self.tap = tap
    }

    @inlinable func receive(subscription: any Subscription) {
        if tap.attach(subscription) { downstream.receive(subscription: tap as Link) }
    }

    @inlinable @inline(__always) func receive(_ input: Downstream.Input) -> Subscribers.Demand {
        guard tap.admitsValue() else { return .none }
        tap.noteValue()
        let added = downstream.receive(input)
        tap.meter.isDelivering.store(false, ordering: .relaxed)
        if added != .none { tap.noteReturned(added) }
        return added
    }

    @inlinable func receive(completion: Subscribers.Completion<Failure>) {
        if tap.complete(hasFailed: completion.error != nil) { downstream.receive(completion: completion) }
    }
}
