extension Publisher {
    /// Delivers the values and the completion on `scheduler`, in order, even if the scheduler is concurrent.
    ///
    /// Senders never wait for the subscriber. What one thread sends to several streams arrives on a serial
    /// scheduler in the order sent. A run of values for one stream shares one scheduled action.
    ///
    /// - Demand: passed on unchanged. A source that can wait pauses while the scheduler is behind. The values of any other
    ///   are queued.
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
            let outlet = ScheduledOutlet("receive(on:)", subscriber, on: scheduler, options: options)
            // With nothing to wait for, the values need no mailbox.
            guard Context.self != ImmediateScheduler.self else {
                return ForwardingFeeder(outlet, inlet: outlet.addForwardingInlet()).connect(to: upstream)
            }
            let backlog = Backlog("receive(on:)", .scheduled)
            let inlet = outlet.addForwardingInlet(behind: backlog)
            let mailbox = outlet.adding(Mailbox<PublisherEvent<Output, Failure>>())
            outlet.add(backlog)
            outlet.connect(upstream, through: inlet) { value in
                outlet.post(.value(value), through: mailbox, counting: backlog)
                return .none
            } onCompletion: {
                outlet.post(.completion($0), through: mailbox, counting: backlog)
            }
        }
    }
}

extension Publishers.ReceiveOn: Sendable
where Upstream: Sendable, Context: Sendable, Context.SchedulerOptions: Sendable {}
