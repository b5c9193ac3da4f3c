extension Publisher {
    /// Ends the stream if the upstream is quiet for `interval`, and delivers on `scheduler`.
    ///
    /// The time runs only while a value is owed and the source is not paused. It starts at a request that ends a rest, and again at each value.
    ///
    /// - Demand: passed on unchanged.
    /// - Completion: running out cancels the upstream and *finishes*, or fails with `customError` if there is one.
    @preconcurrency @inlinable public func timeout<S: Scheduler>(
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
        @preconcurrency @inlinable public init(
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
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let outlet = ScheduledOutlet("timeout", subscriber, on: scheduler, options: options)
            let backlog = Backlog("timeout", .scheduled)
            let inlet = outlet.addInlet(behind: backlog)
            let mailbox = outlet.adding(Mailbox<PublisherEvent<Output, Failure>>())
            outlet.add(backlog)
            let pauses = PauseWatch(inlet)
            // A source that waits for requests is late only at `askedDeadline`, and only while something is owed.
            let clock = Locked((owed: 0, deadline: scheduler.now.advanced(by: interval), askedDeadline: scheduler.now))
            let alarm = Alarm(on: scheduler, options: options, endingWith: outlet) {
                [customError, interval] alarm, time in
                let (owed, deadline, askedDeadline) = clock.withLock { $0 }
                guard deadline <= time else { return alarm.ring(by: deadline) }
                if owed <= 0 || askedDeadline > time, !outlet.overdraws || inlet.sourceKind != .hasty {
                    return owed > 0 ? alarm.ring(by: askedDeadline) : ()
                }
                guard !pauses.hasSeenOne() else { return alarm.ring(by: time.advanced(by: interval)) }
                guard inlet.close(cancelling: true) else { return }
                outlet.post(
                    .completion(customError.map { .failure($0()) } ?? .finished), through: mailbox, counting: backlog)
            }
            outlet.onRequest { [scheduler, interval] junction, demand in
                let deadline = scheduler.now.advanced(by: interval)
                let wasResting = clock.withLock { clock in
                    let before = exchange(&clock.owed, with: clock.owed.plus(demand.max ?? .max))
                    if before <= 0 { clock.askedDeadline = deadline }
                    return before <= 0
                }
                if wasResting { alarm.ring(by: deadline) }
                junction.request(demand, from: inlet)
            }
            outlet.connect(upstream, through: inlet) { [scheduler, interval] value in
                let deadline = scheduler.now.advanced(by: interval)
                clock.withLock { ($0.owed, $0.deadline) = ($0.owed.plus(-1), deadline) }
                outlet.post(.value(value), through: mailbox, counting: backlog)
                return .none
            } onCompletion: { completion in
                alarm.cancel()
                outlet.post(.completion(completion), through: mailbox, counting: backlog)
            }
        }
    }
}

extension Publishers.Timeout: Sendable
where
    Upstream: Sendable, Context.SchedulerTimeType.Stride: Sendable, Context: Sendable,
    Context.SchedulerOptions: Sendable
{}

/// Tells whether a source has been paused, which is no silence of its own. Only an alarm uses it, one call at a time.
@usableFromInline final class PauseWatch {
    private let inlet: Inlet
    private var pauseCount = 0

    @usableFromInline init(_ inlet: Inlet) {
        self.inlet = inlet
    }

    /// Whether there is a pause now, or there has been one since the last call.
    @usableFromInline func hasSeenOne() -> Bool {
        var walk = Walk()
        walk.visit(inlet)
        // A source that pauses at each value goes on at once, so only a pause that still lasts counts for it.
        let count = walk.brakes.reduce(0) {
            if case .source(tolerance: 1) = $1.concern { $0 } else { $0 + $1.pauseCount }
        }
        return exchange(&pauseCount, with: count) != count || walk.brakes.contains { $0.cause != nil }
    }
}
