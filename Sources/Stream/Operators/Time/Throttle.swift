extension Publisher {
    /// Publishes at most one value per `interval`: the newest that has arrived if `latest`, or else the first.
    ///
    ///     upstream  -a-b-c-------d-|
    ///     throttle  -a-----c-----d-|
    ///
    /// - Demand: asks for everything; a value that arrives with no demand is dropped.
    /// - Completion: follows a value that is still waiting for its time.
    @preconcurrency public func throttle<S: Scheduler>(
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
        public init(upstream: Upstream, interval: Context.SchedulerTimeType.Stride, scheduler: Context, latest: Bool) {
            self.upstream = upstream
            self.interval = interval
            self.scheduler = scheduler
            self.latest = latest
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let scheduled: ScheduledOutlet<Output, Failure> = ScheduledOutlet(
                subscriber, on: scheduler, options: nil, dropsUnrequested: true)
            let alarm: Alarm<Context> = Alarm(on: scheduler, endingWith: scheduled.outlet.inlets)
            let window: Locked<Window> = Locked(Window())

            func emit() {
                let opensAt: Context.SchedulerTimeType = scheduler.now.advanced(by: interval)
                let sent: Output? = window.withLock { window in
                    window.opensAt = opensAt
                    if let value: Output = window.value { scheduled.enqueue(.value(value)) }
                    if let completion: Subscribers.Completion<Failure> = window.completion {
                        scheduled.enqueue(.completion(completion))
                    }
                    return window.value.take()
                }
                release(sent)
                scheduled.flush()
            }

            scheduled.outlet.open(consuming: upstream) { value in
                guard scheduled.outlet.demand.count > 0 else { return }
                let before: Window = window.withLock { window in
                    defer { if latest || window.value == nil { window.value = value } }
                    return window
                }
                guard before.value == nil else { return }
                if let date: Context.SchedulerTimeType = before.opensAt, date > scheduler.now {
                    alarm.set(at: date, emit)
                } else {
                    scheduled.schedule(emit)
                }
            } onCompletion: { completion in
                let isIdle: Bool = window.withLock { window in
                    window.completion = completion
                    return window.value == nil
                }
                guard isIdle else { return }
                scheduled.enqueue(.completion(completion))
                scheduled.scheduleFlush()
            }
        }

        private struct Window {
            var value: Output?
            var completion: Subscribers.Completion<Failure>?
            var opensAt: Context.SchedulerTimeType?
        }
    }
}

extension Publishers.Throttle: Sendable
where Upstream: Sendable, Context.SchedulerTimeType.Stride: Sendable, Context: Sendable {}
