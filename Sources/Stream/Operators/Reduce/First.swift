extension Publisher {
    /// Publishes the first value, then cancels the upstream and finishes.
    ///
    /// - Demand: asks for everything. The result waits for a request.
    @inlinable public func first() -> Publishers.First<Self> { Publishers.First(upstream: self) }

    /// Publishes the first value that passes `predicate`, then cancels the upstream and finishes.
    ///
    /// - Demand: asks for everything. The result waits for a request.
    @preconcurrency @inlinable public func first(where predicate: @escaping @Sendable (Output) -> Bool)
        -> Publishers.FirstWhere<Self>
    {
        Publishers.FirstWhere(upstream: self, predicate: predicate)
    }

    /// Like `first`, but a thrown error cancels the upstream and fails the stream.
    @preconcurrency @inlinable public func tryFirst(where predicate: @escaping @Sendable (Output) throws -> Bool)
        -> Publishers.TryFirstWhere<Self>
    {
        Publishers.TryFirstWhere(upstream: self, predicate: predicate)
    }
}

extension Publishers {
    /// The result of `first` with a closure.
    public struct FirstWhere<Upstream: Publisher>: Publisher {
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
            upstream.pick(for: subscriber) { [predicate] found, value in
                if predicate(value) { found = value }
                return found != nil
            }
        }
    }
}

extension Publishers.FirstWhere: Sendable where Upstream: Sendable {}

extension Publishers {
    /// The result of `tryFirst` with a closure.
    public struct TryFirstWhere<Upstream: Publisher>: Publisher {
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
            upstream.pick(for: subscriber) { [predicate] found, value in
                if try predicate(value) { found = value }
                return found != nil
            }
        }
    }
}

extension Publishers.TryFirstWhere: Sendable where Upstream: Sendable {}

extension Publishers {
    /// The result of `first()`.
    public struct First<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream

        /// Creates the publisher from its parts.
        @inlinable public init(upstream: Upstream) {
            self.upstream = upstream
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.pick(for: subscriber) { found, value in
                found = value
                return true
            }
        }
    }
}

extension Publishers.First: Sendable where Upstream: Sendable {}

extension Publishers.First: Equatable where Upstream: Equatable {}
