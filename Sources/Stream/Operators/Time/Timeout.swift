extension Publisher {
    /// Ends the stream if the upstream is quiet for `interval`, and delivers on `scheduler`.
    ///
    /// The time runs from the subscription, and starts again at the first request and at each value.
    ///
    /// - Demand: passed on unchanged.
    /// - Completion: running out cancels the upstream and *finishes*, or fails with `customError` if there is one.
    @preconcurrency public func timeout<S: Scheduler>(
        _ interval: S.SchedulerTimeType.Stride, scheduler: S, options: S.SchedulerOptions? = nil,
        customError: (@Sendable () -> Failure)? = nil
    ) -> Publishers.Timeout<Self, S> where Output: Sendable {
        Publishers.Timeout(
            upstream: self, interval: interval, scheduler: scheduler, options: options, customError: customError)
    }
}

extension Publishers {
    /// The result of `timeout(_:scheduler:options:customError:)`.
    public struct Timeout<Upstream: Publisher, Context: Scheduler>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// How long the upstream may be quiet.
        public let interval: Context.SchedulerTimeType.Stride
        /// The scheduler that keeps time and delivers.
        public let scheduler: Context
        /// The options for each scheduled action.
        public let options: Context.SchedulerOptions?
        /// Makes the error, or nil to finish instead.
        public let customError: (@Sendable () -> Upstream.Failure)?

        /// Creates the publisher from its parts.
        @preconcurrency public init(
            upstream: Upstream, interval: Context.SchedulerTimeType.Stride, scheduler: Context,
            options: Context.SchedulerOptions?, customError: (@Sendable () -> Upstream.Failure)?
        ) {
            self.upstream = upstream
            self.interval = interval
            self.scheduler = scheduler
            self.options = options
            self.customError = customError
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let scheduled: ScheduledOutlet<Output, Failure> = ScheduledOutlet(
                subscriber, on: scheduler, options: options)
            let outlet: Outlet<Output, Failure> = scheduled.outlet
            let alarm: Alarm<Context> = Alarm(on: scheduler, options: options, endingWith: outlet.inlets)
            let inlet: Inlet = outlet.inlets.add()
            let hasRequested: Locked<Bool> = Locked(false)

            let restart: () -> Void = { [interval, customError] in
                alarm.set(after: interval) {
                    guard inlet.close(cancelling: true) else { return }
                    scheduled.enqueue(.completion(customError.map { .failure($0()) } ?? .finished))
                    scheduled.flush()
                }
            }

            restart()
            outlet.open { demand in
                if !hasRequested.exchange(true) { restart() }
                inlet.request(demand)
            }
            outlet.connect(upstream, through: inlet) { value in
                scheduled.post(.value(value))
                restart()
                return .none
            } onCompletion: { completion in
                alarm.cancel()
                scheduled.post(.completion(completion))
            }

        }
    }
}

extension Publishers.Timeout: Sendable
where
    Upstream: Sendable, Context.SchedulerTimeType.Stride: Sendable, Context: Sendable,
    Context.SchedulerOptions: Sendable
{}
