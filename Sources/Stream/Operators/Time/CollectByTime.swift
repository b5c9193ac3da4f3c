extension Publisher {
    /// Publishes the values in arrays, one for each span of time in which any arrived.
    ///
    /// - Demand: takes all that a source that cannot wait sends. With no demand, the values wait for a later span, and
    ///   no array is longer than the count. One that can wait is read only for arrays that have been requested, at most 32
    ///   at a time; with no count, it is read for as long as the span lasts.
    /// - Completion: a finish sends what is left over first; a failure discards it.
    @preconcurrency @inlinable public func collect<S: Scheduler>(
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
        @inlinable public init(
            upstream: Upstream, strategy: TimeGroupingStrategy<Context>, options: Context.SchedulerOptions?
        ) {
            self.upstream = upstream
            self.strategy = strategy
            self.options = options
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let (scheduler, interval, count): (Context, Context.SchedulerTimeType.Stride, Int?) =
                switch strategy {
                case .byTime(let scheduler, let interval): (scheduler, interval, nil)
                case .byTimeOrCount(let scheduler, let interval, let count): (scheduler, interval, count)
                }
            require(interval > .zero && count ?? 1 > 0, "collect needs an interval and a count above zero")
            let outlet = ScheduledOutlet(subscriber, on: scheduler, options: options)
            let inlet = outlet.addInlet(.send)
            let batches = Locked(Batches<Upstream.Output>(count: count))
            let flush = Job {
                outlet.withTurn { while let values = batches.withLock({ $0.ready.popFirst() }) { outlet.emit(values) } }
                inlet.request(batches.withLock { $0.order() })
            }
            let timer = scheduler.schedule(
                after: scheduler.now.advanced(by: interval), interval: interval, tolerance: scheduler.minimumTolerance,
                options: options
            ) {
                batches.withLock { if $0.demand > 0 || outlet.isMarked { $0.cut(onCredit: false) } }
                flush.body()
            }
            outlet.onClose(timer.cancel)
            outlet.onRequest { junction, added in
                junction.request(batches.withLock { $0.order(adding: added) }, from: inlet)
            }
            outlet.connect(upstream, through: inlet) { value in
                let (isFirstReady, more) = batches.withLock {
                    ($0.append(value, onCredit: !outlet.isMarked), $0.order())
                }
                if isFirstReady { outlet.schedule(flush.body) }
                return more
            } onCompletion: { completion in
                release(batches.withLock { $0.close(keepingRest: completion.error == nil) })
                outlet.schedule {
                    flush.body()
                    outlet.send(completion: completion)
                }
            }
        }
    }
}

extension Publishers.CollectByTime: Sendable
where
    Upstream: Sendable, Context: Sendable, Context.SchedulerTimeType.Stride: Sendable,
    Context.SchedulerOptions: Sendable
{}

/// The arrays of one `collect` by time, and what they need from the upstream.
@usableFromInline struct Batches<Element> {
    @usableFromInline let count: Int?
    @usableFromInline var values: [Element]
    /// The arrays that are on their way to the scheduler.
    @usableFromInline var ready: RingBuffer<[Element]>
    /// The arrays that the subscriber has asked for and that have not been cut.
    @usableFromInline var demand: Subscribers.Demand
    /// The full arrays that wait for a request.
    @usableFromInline var cutAhead: Subscribers.Demand
    /// The values that the upstream has been asked for and has not sent.
    @usableFromInline var onOrder: Subscribers.Demand

    @inlinable init(count: Int?) {
        self.count = count
        (values, ready) = ([], RingBuffer())
        (demand, cutAhead, onOrder) = (.none, .none, .none)
    }

    /// Returns whether the scheduler must be told of a full array.
    @inlinable mutating func append(_ value: Element, onCredit: Bool) -> Bool {
        values.append(value)
        onOrder -= 1
        guard values.count == count else { return false }
        cut(onCredit: onCredit)
        return ready.count == 1
    }

    /// With `onCredit`, an array that finds no demand uses up a later request.
    @inlinable mutating func cut(onCredit: Bool) {
        guard !values.isEmpty else { return }
        if demand > 0 { demand -= 1 } else if onCredit { cutAhead += 1 }
        ready.append(exchange(&values, with: []))
    }

    /// Returns the values that are discarded.
    @inlinable mutating func close(keepingRest: Bool) -> [Element] {
        if keepingRest { cut(onCredit: false) }
        return exchange(&values, with: [])
    }

    /// What to ask the upstream for now.
    @inlinable mutating func order(adding added: Subscribers.Demand = .none) -> Subscribers.Demand {
        if added != .none {
            demand += added - cutAhead
            cutAhead -= added
        }
        let window = Subscribers.Demand.max(Subscribers.Demand.window)
        let wanted =
            if let count {
                min(demand, window - ready.count) * count - values.count
            } else {
                demand == .unlimited || demand == .none ? demand : window
            }
        let more = onOrder == .unlimited ? .none : wanted - onOrder
        onOrder += more
        return more
    }
}
