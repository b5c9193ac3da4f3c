extension Publisher {
    /// Delivers each value, and the completion, `interval` later on `scheduler`.
    ///
    /// - Demand: passed on unchanged. A source that can wait pauses while 4,096 values are on their way.
    @preconcurrency @inlinable public func delay<S: Scheduler>(
        for interval: S.SchedulerTimeType.Stride, tolerance: S.SchedulerTimeType.Stride? = nil, scheduler: S,
        options: S.SchedulerOptions? = nil
    ) -> Publishers.Delay<Self, S> where Output: Sendable {
        Publishers.Delay(
            upstream: self, interval: interval, tolerance: tolerance ?? scheduler.minimumTolerance,
            scheduler: scheduler, options: options)
    }
}

extension Publishers {
    /// The result of `delay(for:tolerance:scheduler:options:)`.
    public struct Delay<Upstream: Publisher, Context: Scheduler>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// How long each event waits.
        public let interval: Context.SchedulerTimeType.Stride
        /// How late the scheduler may act.
        public let tolerance: Context.SchedulerTimeType.Stride
        /// The scheduler that keeps time and delivers.
        public let scheduler: Context
        /// The options for each scheduled action.
        public let options: Context.SchedulerOptions?

        /// Creates the publisher from its parts.
        @inlinable public init(
            upstream: Upstream, interval: Context.SchedulerTimeType.Stride, tolerance: Context.SchedulerTimeType.Stride,
            scheduler: Context, options: Context.SchedulerOptions? = nil
        ) {
            self.upstream = upstream
            self.interval = interval
            self.tolerance = tolerance
            self.scheduler = scheduler
            self.options = options
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let outlet = ScheduledOutlet("delay", subscriber, on: scheduler, options: options)
            let waiting = Locked(
                RingBuffer<(due: Context.SchedulerTimeType, event: PublisherEvent<Output, Failure>)>())
            let backlog = Backlog("delay", .scheduled, allowance: 4096)
            let inlet = outlet.addForwardingInlet(behind: backlog)
            outlet.add(backlog)
            // One alarm serves the whole queue. Whoever puts an event at its head sets it.
            let alarm = Alarm(on: scheduler, tolerance: tolerance, options: options, endingWith: outlet) {
                alarm, time in
                var count = 0
                outlet.withTurn {
                    while let head = waiting.withLock({ $0.first.map { $0.due <= time } == true ? $0.popFirst() : nil })
                    {
                        outlet.emit(head.event)
                        count += 1
                    }
                }
                if let next = waiting.withLock({ $0.first })?.due { alarm.ring(by: next) }
                backlog.remove(count)
            }
            let hold = Callback<PublisherEvent<Output, Failure>> { [scheduler, interval] event in
                let due = scheduler.now.advanced(by: interval)
                let isHead = waiting.withLock { queue in
                    queue.append((due, event))
                    return queue.count == 1
                }
                if isHead { alarm.ring(by: due) }
            }
            outlet.connect(upstream, through: inlet) { value in
                backlog.add()
                hold.body(.value(value))
                return .none
            } onCompletion: {
                hold.body(.completion($0))
            }
        }
    }
}

extension Publishers.Delay: Sendable
where
    Upstream: Sendable, Context.SchedulerTimeType.Stride: Sendable, Context: Sendable,
    Context.SchedulerOptions: Sendable
{}
