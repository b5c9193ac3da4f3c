extension Publisher {
    /// Publishes at most one value per `interval`: the newest that has arrived if `latest`, or else the first.
    ///
    ///     upstream  -a-b-c-------d-|
    ///     throttle  -a-----c-----d-|
    ///
    /// - Demand: asks for everything; a value that falls due waits for demand, until a newer one falls due.
    /// - Completion: follows a value that is still waiting for its time.
    @preconcurrency @inlinable public func throttle<S: Scheduler>(
        for interval: S.SchedulerTimeType.Stride, scheduler: S, latest: Bool
    ) -> Publishers.Throttle<Self, S> where Output: Sendable {
        Publishers.Throttle(upstream: self, interval: interval, scheduler: scheduler, latest: latest)
    }
}

extension Publishers {
    /// The result of `throttle(for:scheduler:latest:)`.
    public struct Throttle<Upstream: Publisher, Context: Scheduler>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The least time between two values.
        public let interval: Context.SchedulerTimeType.Stride
        /// The scheduler that keeps time and delivers.
        public let scheduler: Context
        /// Whether the newest value of an interval wins, or else the first.
        public let latest: Bool

        /// Creates the publisher from its parts.
        @inlinable public init(
            upstream: Upstream, interval: Context.SchedulerTimeType.Stride, scheduler: Context, latest: Bool
        ) {
            self.upstream = upstream
            self.interval = interval
            self.scheduler = scheduler
            self.latest = latest
        }

        @usableFromInline typealias Window = (
            value: Output?, completion: Subscribers.Completion<Failure>?, opensAt: Context.SchedulerTimeType?
        )

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let outlet = ScheduledOutlet("throttle", subscriber, on: scheduler, options: nil)
            let window = Locked<Window>((nil, nil, nil))
            outlet.describe { Status(holding: window.withLock { $0.value == nil ? 0 : 1 }) }
            let emit = Job { [scheduler, interval] in
                let opensAt = scheduler.now.advanced(by: interval)
                outlet.withTurn {
                    let due = window.withLock { exchange(&$0, with: (nil, nil, opensAt)) }
                    if let value = due.value { outlet.emit(value, keepingNewest: 1) }
                    if let completion = due.completion { outlet.end(completion) }
                }
            }
            let alarm = Alarm(on: scheduler, endingWith: outlet) { _, _ in emit.body() }
            outlet.consume(upstream) { [scheduler, latest] value in
                let (earlier, opensAt) = window.withLock { window in
                    (
                        latest || window.value == nil ? exchange(&window.value, with: value) : window.value,
                        window.opensAt
                    )
                }
                guard earlier == nil else { return .none }
                if let opensAt, opensAt > scheduler.now { alarm.ring(by: opensAt) } else { outlet.schedule(emit.body) }
                return .none
            } onCompletion: { completion in
                let isIdle = window.withLock { window in
                    window.completion = completion
                    return window.value == nil
                }
                if isIdle { outlet.schedule(emit.body) }
            }
        }
    }
}

extension Publishers.Throttle: Sendable
where Upstream: Sendable, Context.SchedulerTimeType.Stride: Sendable, Context: Sendable {}
