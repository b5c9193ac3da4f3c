extension Publisher {
    /// Subscribes, requests and cancels on `scheduler`, in order. Values and the completion stay on their own threads.
    ///
    /// - Demand: passed on unchanged.
    public func subscribe<S: Scheduler>(on scheduler: S, options: S.SchedulerOptions? = nil)
        -> Publishers.SubscribeOn<Self, S>
    {
        Publishers.SubscribeOn(upstream: self, scheduler: scheduler, options: options)
    }
}

extension Publishers {
    /// The result of `subscribe(on:options:)`.
    public struct SubscribeOn<Upstream: Publisher, Context: Scheduler>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// Where the upstream is subscribed to, asked and cancelled.
        public let scheduler: Context
        /// The options for each scheduled action.
        public let options: Context.SchedulerOptions?

        /// Creates the publisher from its parts.
        public init(upstream: Upstream, scheduler: Context, options: Context.SchedulerOptions?) {
            self.upstream = upstream
            self.scheduler = scheduler
            self.options = options
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let outlet: Outlet<Output, Failure> = Outlet(subscriber)
            let inlet: Inlet = Inlet()
            let calls: Mailbox<() -> Void> = Mailbox()
            let schedule: (@escaping () -> Void) -> Void = { [scheduler, options] call in
                if calls.post(call) { scheduler.schedule(options: options) { calls.drain { $0() } } }
            }
            let pending: Locked<Upstream?> = Locked(upstream)
            outlet.inlets.onClose {
                if pending.exchange(nil) == nil, !inlet.isClosed { schedule(inlet.cancel) }
            }
            outlet.open { demand in schedule { outlet.request(demand, from: inlet) } }
            schedule {
                guard let upstream: Upstream = pending.exchange(nil) else { return }
                outlet.connect(upstream, through: inlet) { value in
                    outlet.send(value)
                    // An upstream that is still producing occupies the scheduler, where a scheduled cancel would never run.
                    if outlet.isClosed, calls.isDrainingOnCurrentThread { inlet.cancel() }
                    return .none
                } onCompletion: {
                    outlet.send(completion: $0)
                }
            }
        }
    }
}

extension Publishers.SubscribeOn: Sendable
where Upstream: Sendable, Context: Sendable, Context.SchedulerOptions: Sendable {}
