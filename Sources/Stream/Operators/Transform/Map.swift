extension Publisher {
    /// Publishes the result of `transform` for each value.
    ///
    /// - Demand: passed on unchanged.
    @preconcurrency @inlinable public func map<T>(_ transform: @escaping @Sendable (Output) -> T)
        -> Publishers.Map<Self, T>
    {
        Publishers.Map(upstream: self, transform: transform)
    }

    /// Like `map`, but a thrown error cancels the upstream and fails the stream.
    @preconcurrency @inlinable public func tryMap<T>(_ transform: @escaping @Sendable (Output) throws -> T)
        -> Publishers.TryMap<Self, T>
    {
        Publishers.TryMap(upstream: self, transform: transform)
    }

    /// Publishes `output` in place of each nil.
    ///
    /// - Demand: passed on unchanged.
    @inlinable public func replaceNil<T>(with output: T) -> Publishers.Map<Self, T> where Output == T? {
        map(assumingSendable { $0 ?? output })
    }
}

extension Publishers {
    /// The result of `map(_:)`.
    public struct Map<Upstream: Publisher, Output>: Publisher {
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The closure applied to each value.
        public let transform: @Sendable (Upstream.Output) -> Output

        /// Creates the publisher from its parts.
        @preconcurrency @inlinable public init(
            upstream: Upstream, transform: @escaping @Sendable (Upstream.Output) -> Output
        ) {
            self.upstream = upstream
            self.transform = transform
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(MapStage(subscriber, transform: transform))
        }
    }
}

extension Publishers.Map: Sendable where Upstream: Sendable {}

extension Publishers {
    /// The result of `tryMap(_:)`.
    public struct TryMap<Upstream: Publisher, Output>: Publisher {
        /// The type of the error.
        public typealias Failure = any Error

        /// The source of the values.
        public let upstream: Upstream
        /// The closure applied to each value.
        public let transform: @Sendable (Upstream.Output) throws -> Output

        /// Creates the publisher from its parts.
        @preconcurrency @inlinable public init(
            upstream: Upstream, transform: @escaping @Sendable (Upstream.Output) throws -> Output
        ) {
            self.upstream = upstream
            self.transform = transform
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(StoppingStage(subscriber, step: { [transform] in .emit(try transform($0)) }))
        }
    }
}

extension Publishers.TryMap: Sendable where Upstream: Sendable {}

@_eagerMove @usableFromInline struct MapStage<Input, Downstream: Subscriber>: Stage {
    @usableFromInline typealias Failure = Downstream.Failure

    @usableFromInline let downstream: Downstream
    @usableFromInline let transform: (Input) -> Downstream.Input

    @inlinable init(_ downstream: Downstream, transform: @escaping (Input) -> Downstream.Input) {
        self.downstream = downstream
        self.transform = transform
    }

    @inlinable func receive(_ input: Input) -> Subscribers.Demand { downstream.receive(transform(input)) }
}
