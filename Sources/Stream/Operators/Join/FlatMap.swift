extension Publisher {
    /// Makes a publisher of each value, and merges them.
    ///
    /// - Demand: the upstream is asked for `maxPublishers` values, and for one more as each inner publisher finishes,
    ///   unless over 32 results wait for demand. A channel, feed, file or async sequence is asked again only when a
    ///   result is wanted. A subject drops what it sends while all slots are busy; `concatMap` queues it. The inner
    ///   publishers are asked as in `merge(with:)`. A loop or an `asyncMap` gets inner sequences one after another, as a
    ///   sink does.
    /// - Completion: finishes when the upstream and all inner publishers have. Any failure cancels the rest, as in
    ///   `merge(with:)`.
    @preconcurrency @inlinable public func flatMap<P: Publisher>(
        maxPublishers: Subscribers.Demand = .unlimited, _ transform: @escaping @Sendable (Output) -> P
    ) -> Publishers.FlatMap<P, Self> where P.Failure == Failure {
        Publishers.FlatMap(upstream: self, maxPublishers: maxPublishers, transform: transform)
    }

    /// Like `flatMap`, for inner publishers that cannot fail.
    @_disfavoredOverload @preconcurrency @inlinable public func flatMap<P: Publisher>(
        maxPublishers: Subscribers.Demand = .unlimited, _ transform: @escaping @Sendable (Output) -> P
    ) -> Publishers.FlatMap<Publishers.SetFailureType<P, Failure>, Self> where P.Failure == Never {
        Publishers.FlatMap(
            upstream: self, maxPublishers: maxPublishers,
            transform: assumingSendable { Publishers.SetFailureType(upstream: transform($0)) })
    }
}

extension Publisher where Failure == Never {
    /// Like `flatMap`, for an upstream that cannot fail.
    @_disfavoredOverload @preconcurrency @inlinable public func flatMap<P: Publisher>(
        maxPublishers: Subscribers.Demand = .unlimited, _ transform: @escaping @Sendable (Output) -> P
    ) -> Publishers.FlatMap<P, Publishers.SetFailureType<Self, P.Failure>> {
        Publishers.FlatMap(
            upstream: setFailureType(to: P.Failure.self), maxPublishers: maxPublishers, transform: transform)
    }
}

extension Publishers {
    /// The result of `flatMap(maxPublishers:_:)`.
    public struct FlatMap<NewPublisher: Publisher, Upstream: Publisher>: Publisher
    where NewPublisher.Failure == Upstream.Failure {
        /// The type of the values.
        public typealias Output = NewPublisher.Output
        /// The type of the error.
        public typealias Failure = NewPublisher.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// How many inner publishers may run at once.
        public let maxPublishers: Subscribers.Demand
        /// Makes the inner publisher for a value.
        public let transform: @Sendable (Upstream.Output) -> NewPublisher

        /// Creates the publisher from its parts.
        @preconcurrency @inlinable public init(
            upstream: Upstream, maxPublishers: Subscribers.Demand,
            transform: @escaping @Sendable (Upstream.Output) -> NewPublisher
        ) {
            require(maxPublishers > 0, "flatMap needs a maxPublishers above zero")
            self.upstream = upstream
            self.maxPublishers = maxPublishers
            self.transform = transform
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let merger = Merger("flatMap", receiver: .wrapping(subscriber))
            merger.limit = maxPublishers.max ?? .max
            merger.connect(upstream, through: merger.openForOuterSource(), demand: maxPublishers) { [transform] value in
                merger.merge(transform(value))
                return .none
            } onCompletion: {
                merger.sourceEnded($0)
            }
        }
    }
}

extension Publishers.FlatMap: Sendable where Upstream: Sendable {}
