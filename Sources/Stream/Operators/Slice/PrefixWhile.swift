extension Publisher {
    /// Publishes values until one fails `predicate`, then cancels the upstream and finishes.
    ///
    /// - Demand: passed on unchanged.
    @preconcurrency @inlinable public func prefix(while predicate: @escaping @Sendable (Output) -> Bool)
        -> Publishers.PrefixWhile<Self>
    {
        Publishers.PrefixWhile(upstream: self, predicate: predicate)
    }

    /// Publishes values up to and including the first that passes `isLast`, then cancels the upstream and finishes.
    ///
    /// - Demand: passed on unchanged.
    @_disfavoredOverload @preconcurrency @inlinable
    public func prefix(through isLast: @escaping @Sendable (Output) -> Bool) -> AnyPublisher<Output, Failure> {
        AnyPublisher(attach: { subscribe(StoppingStage($0, step: { isLast($0) ? .finish(last: $0) : .emit($0) })) })
    }

    /// Like `prefix`, but a thrown error cancels the upstream and fails the stream.
    @preconcurrency @inlinable public func tryPrefix(while predicate: @escaping @Sendable (Output) throws -> Bool)
        -> Publishers.TryPrefixWhile<Self>
    {
        Publishers.TryPrefixWhile(upstream: self, predicate: predicate)
    }
}

extension Publishers {
    /// The result of `prefix` with a closure.
    public struct PrefixWhile<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The test for each value.
        public let predicate: @Sendable (Upstream.Output) -> Bool

        /// Creates the publisher from its parts.
        @preconcurrency @inlinable public init(
            upstream: Upstream, predicate: @escaping @Sendable (Upstream.Output) -> Bool
        ) {
            self.upstream = upstream
            self.predicate = predicate
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(
                StoppingStage(subscriber, step: { [predicate] in predicate($0) ? .emit($0) : .finish(last: nil) }))
        }
    }
}

extension Publishers.PrefixWhile: Sendable where Upstream: Sendable {}

extension Publishers {
    /// The result of `tryPrefix` with a closure.
    public struct TryPrefixWhile<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = any Error

        /// The source of the values.
        public let upstream: Upstream
        /// The test for each value.
        public let predicate: @Sendable (Upstream.Output) throws -> Bool

        /// Creates the publisher from its parts.
        @preconcurrency @inlinable public init(
            upstream: Upstream, predicate: @escaping @Sendable (Upstream.Output) throws -> Bool
        ) {
            self.upstream = upstream
            self.predicate = predicate
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(
                StoppingStage(
                    subscriber, step: { [predicate] in try predicate($0) ? .emit($0) : .finish(last: nil) }))
        }
    }
}

extension Publishers.TryPrefixWhile: Sendable where Upstream: Sendable {}
