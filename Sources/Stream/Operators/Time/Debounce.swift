extension Publisher {
    /// Publishes a value once the upstream has been quiet for `dueTime`, and drops the ones that it replaced.
    ///
    ///     upstream  -a-b-----c-|
    ///     debounce  ------b----|
    ///
    /// - Demand: asks for everything; a value that falls due with no demand is dropped.
    /// - Completion: passed on at once, dropping a value that is still waiting. With `flushesOnFinish`, a finish sends
    ///   that value first.
    @preconcurrency public func debounce<S: Scheduler>(
        for dueTime: S.SchedulerTimeType.Stride, scheduler: S, options: S.SchedulerOptions? = nil,
        flushesOnFinish: Bool = false
    ) -> Publishers.Debounce<Self, S> where Output: Sendable {
        Publishers.Debounce(
            upstream: self, dueTime: dueTime, scheduler: scheduler, options: options, flushesOnFinish: flushesOnFinish)
    }
}

extension Publishers {
    /// The result of `debounce`.
    public struct Debounce<Upstream: Publisher, Context: Scheduler>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// How long the upstream must be quiet.
        public let dueTime: Context.SchedulerTimeType.Stride
        /// The scheduler that keeps time and delivers.
        public let scheduler: Context
        /// The options for each scheduled action.
        public let options: Context.SchedulerOptions?
        /// Whether a finish first sends the value that is waiting.
        public let flushesOnFinish: Bool

        /// Creates the publisher from its parts.
        public init(
            upstream: Upstream, dueTime: Context.SchedulerTimeType.Stride, scheduler: Context,
            options: Context.SchedulerOptions?, flushesOnFinish: Bool = false
        ) {
            self.upstream = upstream
            self.dueTime = dueTime
            self.scheduler = scheduler
            self.options = options
            self.flushesOnFinish = flushesOnFinish
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let scheduled: ScheduledOutlet<Output, Failure> = ScheduledOutlet(
                subscriber, on: scheduler, options: options, dropsUnrequested: true)
            let alarm: Alarm<Context> = Alarm(on: scheduler, options: options, endingWith: scheduled.outlet.inlets)
            // The box's identity tells an alarm whether its value has been replaced.
            let waiting: Locked<Cell<Output>?> = Locked(nil)
            scheduled.outlet.open(consuming: upstream) { [dueTime] value in
                let box: Cell<Output> = Cell(value)
                waiting.exchange(box)
                alarm.set(after: dueTime) {
                    waiting.withLock { waiting in
                        guard waiting === box else { return }
                        waiting = nil
                        scheduled.enqueue(.value(box.value))
                    }
                    scheduled.flush()
                }
            } onCompletion: { [flushesOnFinish] completion in
                alarm.cancel()
                if let last: Cell<Output> = waiting.exchange(nil), flushesOnFinish, completion.error == nil {
                    scheduled.enqueue(.value(last.value))
                }
                scheduled.enqueue(.completion(completion))
                scheduled.scheduleFlush()
            }
        }
    }
}

extension Publishers.Debounce: Sendable
where
    Upstream: Sendable, Context.SchedulerTimeType.Stride: Sendable, Context: Sendable,
    Context.SchedulerOptions: Sendable
{}
