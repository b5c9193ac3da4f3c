extension Publisher {
    /// Publishes the values that pass `isIncluded`, and drops the others.
    ///
    /// - Demand: passed on, plus one for each dropped value.
    @preconcurrency @inlinable public func filter(_ isIncluded: @escaping @Sendable (Output) -> Bool)
        -> Publishers.Filter<Self>
    {
        Publishers.Filter(upstream: self, isIncluded: isIncluded)
    }

    /// Like `filter`, but a thrown error cancels the upstream and fails the stream.
    @preconcurrency @inlinable public func tryFilter(_ isIncluded: @escaping @Sendable (Output) throws -> Bool)
        -> Publishers.TryFilter<Self>
    {
        Publishers.TryFilter(upstream: self, isIncluded: isIncluded)
    }
}

extension Publishers {
    /// The result of `filter(_:)`.
    public struct Filter<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// Says whether to publish a value.
        public let isIncluded: @Sendable (Upstream.Output) -> Bool

        /// Creates the publisher from its parts.
        @preconcurrency @inlinable public init(
            upstream: Upstream, isIncluded: @escaping @Sendable (Upstream.Output) -> Bool
        ) {
            self.upstream = upstream
            self.isIncluded = isIncluded
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(FilterStage(subscriber, isIncluded: isIncluded))
        }
    }
}

extension Publishers.Filter: Sendable where Upstream: Sendable {}

extension Publishers {
    /// The result of `tryFilter(_:)`.
    public struct TryFilter<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = any Error

        /// The source of the values.
        public let upstream: Upstream
        /// Says whether to publish a value.
        public let isIncluded: @Sendable (Upstream.Output) throws -> Bool

        /// Creates the publisher from its parts.
        @preconcurrency @inlinable public init(
            upstream: Upstream, isIncluded: @escaping @Sendable (Upstream.Output) throws -> Bool
        ) {
            self.upstream = upstream
            self.isIncluded = isIncluded
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(
                StoppingStage(subscriber, step: { [isIncluded] in try isIncluded($0) ? .emit($0) : .dropping($0) }))
        }
    }
}

extension Publishers.TryFilter: Sendable where Upstream: Sendable {}

@_eagerMove @usableFromInline struct FilterStage<Downstream: Subscriber>: Stage {
    @usableFromInline typealias Failure = Downstream.Failure

    @usableFromInline let downstream: Downstream
    @usableFromInline let isIncluded: (Downstream.Input) -> Bool

    @inlinable init(_ downstream: Downstream, isIncluded: @escaping (Downstream.Input) -> Bool) {
        self.downstream = downstream
        self.isIncluded = isIncluded
    }

    @inlinable func receive(_ input: Downstream.Input) -> Subscribers.Demand {
        isIncluded(input) ? downstream.receive(input) : replacing(dropped: input)
    }
}
