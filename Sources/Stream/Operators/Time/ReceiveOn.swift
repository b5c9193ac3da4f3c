extension Publisher {
    /// Delivers the values and the completion on `scheduler`, in order, even if the scheduler is concurrent.
    ///
    /// Senders never wait for the subscriber. Values that arrive together share one scheduled action.
    ///
    /// - Demand: passed on unchanged, so unlimited demand makes an unbounded queue.
    @preconcurrency @inlinable public func receive<S: Scheduler>(
        on scheduler: S, options: S.SchedulerOptions? = nil
    ) -> Publishers.ReceiveOn<Self, S> where Output: Sendable {
        Publishers.ReceiveOn(upstream: self, scheduler: scheduler, options: options)
    }
}

extension Publishers {
    /// The result of `receive(on:options:)`.
    public struct ReceiveOn<Upstream: Publisher, Context: Scheduler>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The scheduler that keeps time and delivers.
        public let scheduler: Context
        /// The options for each scheduled action.
        public let options: Context.SchedulerOptions?

        /// Creates the publisher from its parts.
        @inlinable public init(upstream: Upstream, scheduler: Context, options: Context.SchedulerOptions?) {
            self.upstream = upstream
            self.scheduler = scheduler
            self.options = options
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let scheduled: ScheduledOutlet<Output, Failure> = ScheduledOutlet(
                subscriber, on: scheduler, options: options)
            scheduled.outlet.open(forwardingDemandTo: upstream) { value in
                scheduled.post(.value(value))
                return .none
            } onCompletion: {
                scheduled.post(.completion($0))
            }
        }
    }
}

extension Publishers.ReceiveOn: Sendable
where Upstream: Sendable, Context: Sendable, Context.SchedulerOptions: Sendable {}
