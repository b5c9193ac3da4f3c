extension Publisher {
    /// Publishes the result of `transform` for each value, and drops the nils.
    ///
    /// - Demand: passed on, plus one for each dropped value.
    @preconcurrency @inlinable public func compactMap<T>(_ transform: @escaping @Sendable (Output) -> T?)
        -> Publishers.CompactMap<Self, T>
    {
        Publishers.CompactMap(upstream: self, transform: transform)
    }

    /// Like `compactMap`, but a thrown error cancels the upstream and fails the stream.
    @preconcurrency @inlinable public func tryCompactMap<T>(_ transform: @escaping @Sendable (Output) throws -> T?)
        -> Publishers.TryCompactMap<Self, T>
    {
        Publishers.TryCompactMap(upstream: self, transform: transform)
    }
}

extension Publishers {
    /// The result of `compactMap`.
    public struct CompactMap<Upstream: Publisher, Output>: Publisher {
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The closure applied to each value.
        public let transform: @Sendable (Upstream.Output) -> Output?

        /// Creates the publisher from its parts.
        @preconcurrency @inlinable public init(
            upstream: Upstream, transform: @escaping @Sendable (Upstream.Output) -> Output?
        ) {
            self.upstream = upstream
            self.transform = transform
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(CompactMapStage(subscriber, transform: transform))
        }
    }
}

extension Publishers.CompactMap: Sendable where Upstream: Sendable {}

extension Publishers {
    /// The result of `tryCompactMap`.
    public struct TryCompactMap<Upstream: Publisher, Output>: Publisher {
        /// The type of the error.
        public typealias Failure = any Error

        /// The source of the values.
        public let upstream: Upstream
        /// The closure applied to each value.
        public let transform: @Sendable (Upstream.Output) throws -> Output?

        /// Creates the publisher from its parts.
        @preconcurrency @inlinable public init(
            upstream: Upstream, transform: @escaping @Sendable (Upstream.Output) throws -> Output?
        ) {
            self.upstream = upstream
            self.transform = transform
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(
                StoppingStage(subscriber, step: { [transform] in try transform($0).map(Step.emit) ?? .dropping($0) }))
        }
    }
}

extension Publishers.TryCompactMap: Sendable where Upstream: Sendable {}

@_eagerMove @usableFromInline struct CompactMapStage<Input, Downstream: Subscriber>: Stage {
    @usableFromInline typealias Failure = Downstream.Failure

    @usableFromInline let downstream: Downstream
    @usableFromInline let transform: (Input) -> Downstream.Input?

    @inlinable init(_ downstream: Downstream, transform: @escaping (Input) -> Downstream.Input?) {
        self.downstream = downstream
        self.transform = transform
    }

    @inlinable func receive(_ input: Input) -> Subscribers.Demand {
        guard let output = transform(input) else { return replacing(dropped: input) }
        return downstream.receive(output)
    }
}
