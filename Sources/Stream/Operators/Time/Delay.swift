extension Publisher {
    /// Delivers each value, and the completion, `interval` later on `scheduler`.
    ///
    /// - Demand: passed on unchanged.
    @preconcurrency public func delay<S: Scheduler>(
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
        public init(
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
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let scheduled: ScheduledOutlet<Output, Failure> = ScheduledOutlet(
                subscriber, on: scheduler, options: options)
            let alarm: Alarm<Context> = Alarm(
                on: scheduler, tolerance: tolerance, options: options, endingWith: scheduled.outlet.inlets)
            let waiting:
                Locked<RingBuffer<(due: Context.SchedulerTimeType, event: Subscribers.Event<Output, Failure>)>> =
                    Locked(RingBuffer())

            // One alarm serves the whole queue. Whoever puts an event at its head sets it.
            func setAlarm(for date: Context.SchedulerTimeType) {
                alarm.set(at: date) {
                    let reached: Context.SchedulerTimeType = Swift.max(date, scheduler.now)
                    let next: Context.SchedulerTimeType? = waiting.withLock { queue in
                        while let head = queue.first, head.due <= reached {
                            scheduled.enqueue(head.event)
                            _ = queue.popFirst()
                        }
                        return queue.first?.due
                    }
                    if let next { setAlarm(for: next) }
                    scheduled.flush()
                }
            }
            func hold(_ event: Subscribers.Event<Output, Failure>) {
                let due: Context.SchedulerTimeType = scheduler.now.advanced(by: interval)
                let isHead: Bool = waiting.withLock { queue in
                    queue.append((due, event))
                    return queue.count == 1
                }
                if isHead { setAlarm(for: due) }
            }

            scheduled.outlet.open(forwardingDemandTo: upstream) { value in
                hold(.value(value))
                return .none
            } onCompletion: {
                hold(.completion($0))
            }
        }
    }
}

extension Publishers.Delay: Sendable
where
    Upstream: Sendable, Context.SchedulerTimeType.Stride: Sendable, Context: Sendable,
    Context.SchedulerOptions: Sendable
{}
