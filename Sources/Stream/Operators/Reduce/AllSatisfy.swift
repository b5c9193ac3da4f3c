extension Publisher {
    /// Publishes whether all values pass `predicate`, as soon as that is known.
    ///
    /// - Demand: asks for everything. The result waits for a request.
    @preconcurrency @inlinable public func allSatisfy(_ predicate: @escaping @Sendable (Output) -> Bool)
        -> Publishers.AllSatisfy<Self>
    {
        Publishers.AllSatisfy(upstream: self, predicate: predicate)
    }

    /// Like `allSatisfy`, but a thrown error cancels the upstream and fails the stream.
    @preconcurrency @inlinable public func tryAllSatisfy(_ predicate: @escaping @Sendable (Output) throws -> Bool)
        -> Publishers.TryAllSatisfy<Self>
    {
        Publishers.TryAllSatisfy(upstream: self, predicate: predicate)
    }
}

extension Publishers {
    /// The result of `allSatisfy`.
    public struct AllSatisfy<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Bool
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
            upstream.fold(for: subscriber, from: true) { [predicate] holds, value in
                holds = predicate(value)
                return !holds
            }
        }
    }
}

extension Publishers.AllSatisfy: Sendable where Upstream: Sendable {}

extension Publishers {
    /// The result of `tryAllSatisfy`.
    public struct TryAllSatisfy<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Bool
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
            upstream.fold(for: subscriber, from: true) { [predicate] holds, value in
                holds = try predicate(value)
                return !holds
            }
        }
    }
}

extension Publishers.TryAllSatisfy: Sendable where Upstream: Sendable {}
