extension Publisher {
    /// Publishes the values in arrays, one for each span of time in which any arrived.
    ///
    /// - Demand: unlimited demand is passed on. Otherwise, by time, it asks for one value at a time while there is
    ///   demand; by time or count, for the demand times the count. With no demand, the values wait for a later span.
    ///   No array is longer than the count.
    /// - Completion: a finish sends what is left over first; a failure discards it.
    @preconcurrency public func collect<S: Scheduler>(
        _ strategy: Publishers.TimeGroupingStrategy<S>, options: S.SchedulerOptions? = nil
    ) -> Publishers.CollectByTime<Self, S> where Output: Sendable {
        Publishers.CollectByTime(upstream: self, strategy: strategy, options: options)
    }
}

extension Publishers {
    /// When `collect` ends an array.
    public enum TimeGroupingStrategy<Context: Scheduler> {
        /// At each interval.
        case byTime(Context, Context.SchedulerTimeType.Stride)
        /// At each interval, and as soon as it holds so many values.
        case byTimeOrCount(Context, Context.SchedulerTimeType.Stride, Int)
    }
}

extension Publishers.TimeGroupingStrategy: Sendable
where Context: Sendable, Context.SchedulerTimeType.Stride: Sendable {}

extension Publishers {
    /// The result of `collect` with a strategy.
    public struct CollectByTime<Upstream: Publisher, Context: Scheduler>: Publisher {
        /// The type of the values.
        public typealias Output = [Upstream.Output]
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// When an array ends.
        public let strategy: TimeGroupingStrategy<Context>
        /// The options for each scheduled action.
        public let options: Context.SchedulerOptions?

        /// Creates the publisher from its parts.
        public init(upstream: Upstream, strategy: TimeGroupingStrategy<Context>, options: Context.SchedulerOptions?) {
            self.upstream = upstream
            self.strategy = strategy
            self.options = options
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let (scheduler, interval, count): (Context, Context.SchedulerTimeType.Stride, Int?) =
                switch strategy {
                case .byTime(let scheduler, let interval): (scheduler, interval, nil)
                case .byTimeOrCount(let scheduler, let interval, let count): (scheduler, interval, count)
                }
            require(interval > .zero && count ?? 1 > 0, "collect needs an interval and a count above zero")
            let scheduled: ScheduledOutlet<Output, Failure> = ScheduledOutlet(
                subscriber, on: scheduler, options: options)
            let inlet: Inlet = scheduled.outlet.inlets.add()
            let state: Locked<Batch> = Locked(Batch())

            let timer: any Cancellable = scheduler.schedule(
                after: scheduler.now.advanced(by: interval), interval: interval, tolerance: scheduler.minimumTolerance,
                options: options
            ) {
                let more: Subscribers.Demand = state.withLock { batch in
                    if !batch.values.isEmpty, batch.demand > 0 { batch.send(to: scheduled) }
                    return batch.shortfall(count)
                }
                scheduled.flush()
                inlet.request(more)
            }
            scheduled.outlet.inlets.onClose(timer.cancel)
            scheduled.outlet.open { added in
                inlet.request(
                    state.withLock { batch in
                        batch.demand += added - batch.sentAhead
                        batch.sentAhead -= added
                        return batch.shortfall(count)
                    })
            }
            scheduled.outlet.connect(upstream, through: inlet) { value in
                let (isSent, more): (Bool, Subscribers.Demand) = state.withLock { batch in
                    batch.values.append(value)
                    batch.asked -= 1
                    let isFull: Bool = batch.values.count == count
                    if isFull { batch.send(to: scheduled) }
                    return (isFull, batch.shortfall(count))
                }
                if isSent { scheduled.scheduleFlush() }
                return more
            } onCompletion: { completion in
                let last: Output = state.exchange(Batch()).values
                if completion.error == nil, !last.isEmpty { scheduled.enqueue(.value(last)) }
                scheduled.enqueue(.completion(completion))
                scheduled.scheduleFlush()
            }

        }

        private struct Batch {
            var values: Output = []
            /// The arrays that the subscriber has asked for and that are not yet on their way.
            var demand: Subscribers.Demand = .none
            /// The full arrays that wait in the outlet for a request. Spans that end early leave such values on order.
            var sentAhead: Subscribers.Demand = .none
            /// The values that the upstream has been asked for and has not sent.
            var asked: Subscribers.Demand = .none

            mutating func send(to scheduled: ScheduledOutlet<Output, Failure>) {
                if demand > 0 { demand -= 1 } else { sentAhead += 1 }
                scheduled.enqueue(.value(values))
                values = []
            }

            /// What to ask the upstream for now.
            mutating func shortfall(_ count: Int?) -> Subscribers.Demand {
                // One at a time would make a subject behind a scheduler drop values that the subscriber wants.
                let byTimeAlone: Subscribers.Demand = demand == .unlimited ? demand : Swift.min(demand, .max(1))
                let wanted: Subscribers.Demand = count.map { demand * $0 - values.count } ?? byTimeAlone
                let more: Subscribers.Demand = asked == .unlimited ? .none : wanted - asked
                asked += more
                return more
            }
        }
    }
}

extension Publishers.CollectByTime: Sendable
where
    Upstream: Sendable, Context: Sendable, Context.SchedulerTimeType.Stride: Sendable,
    Context.SchedulerOptions: Sendable
{}
