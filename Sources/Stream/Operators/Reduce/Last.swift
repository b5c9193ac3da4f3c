extension Publisher {
    /// Publishes the last value, when the upstream finishes.
    ///
    /// - Demand: asks for everything. The result waits for a request.
    @inlinable public func last() -> Publishers.Last<Self> { Publishers.Last(upstream: self) }

    /// Publishes the last value that passes `predicate`, when the upstream finishes.
    ///
    /// - Demand: asks for everything. The result waits for a request.
    @preconcurrency @inlinable public func last(where predicate: @escaping @Sendable (Output) -> Bool)
        -> Publishers.LastWhere<Self>
    {
        Publishers.LastWhere(upstream: self, predicate: predicate)
    }

    /// Like `last`, but a thrown error cancels the upstream and fails the stream.
    @preconcurrency @inlinable public func tryLast(where predicate: @escaping @Sendable (Output) throws -> Bool)
        -> Publishers.TryLastWhere<Self>
    {
        Publishers.TryLastWhere(upstream: self, predicate: predicate)
    }
}

extension Publishers {
    /// The result of `last` with a closure.
    public struct LastWhere<Upstream: Publisher>: Publisher {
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
                return false
            }
        }
    }
}

extension Publishers.LastWhere: Sendable where Upstream: Sendable {}

extension Publishers {
    /// The result of `tryLast` with a closure.
    public struct TryLastWhere<Upstream: Publisher>: Publisher {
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
                return false
            }
        }
    }
}

extension Publishers.TryLastWhere: Sendable where Upstream: Sendable {}

extension Publishers {
    /// The result of `last()`.
    public struct Last<Upstream: Publisher>: Publisher {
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
                return false
            }
        }
    }
}

extension Publishers.Last: Sendable where Upstream: Sendable {}

extension Publishers.Last: Equatable where Upstream: Equatable {}
