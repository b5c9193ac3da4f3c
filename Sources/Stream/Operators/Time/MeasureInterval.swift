extension Publisher {
    /// Publishes the time since the value before, or since the subscription, in place of each value.
    ///
    /// - Demand: passed on unchanged.
    @inlinable public func measureInterval<S: Scheduler>(using scheduler: S, options: S.SchedulerOptions? = nil)
        -> Publishers.MeasureInterval<Self, S>
    {
        Publishers.MeasureInterval(upstream: self, scheduler: scheduler)
    }
}

extension Publishers {
    /// The result of `measureInterval(using:options:)`.
    public struct MeasureInterval<Upstream: Publisher, Context: Scheduler>: Publisher {
        /// The type of the values.
        public typealias Output = Context.SchedulerTimeType.Stride
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The scheduler whose clock is read.
        public let scheduler: Context

        /// Creates the publisher from its parts.
        @inlinable public init(upstream: Upstream, scheduler: Context) {
            self.upstream = upstream
            self.scheduler = scheduler
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(
                StatefulStage(subscriber, from: scheduler.now) { [scheduler] last, _ in
                    let now = scheduler.now
                    return exchange(&last, with: now).distance(to: now)
                })
        }
    }
}

extension Publishers.MeasureInterval: Sendable where Upstream: Sendable, Context: Sendable {}
