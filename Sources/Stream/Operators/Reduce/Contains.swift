extension Publisher {
    /// Publishes whether any value equals `output`, as soon as that is known.
    ///
    /// - Demand: asks for everything. The result waits for a request.
    @inlinable public func contains(_ output: Output) -> Publishers.Contains<Self> where Output: Equatable {
        Publishers.Contains(upstream: self, output: output)
    }

    /// Publishes whether any value passes `predicate`, as soon as that is known.
    ///
    /// - Demand: asks for everything. The result waits for a request.
    @preconcurrency @inlinable public func contains(where predicate: @escaping @Sendable (Output) -> Bool)
        -> Publishers.ContainsWhere<Self>
    {
        Publishers.ContainsWhere(upstream: self, predicate: predicate)
    }

    /// Like `contains`, but a thrown error cancels the upstream and fails the stream.
    @preconcurrency @inlinable public func tryContains(where predicate: @escaping @Sendable (Output) throws -> Bool)
        -> Publishers.TryContainsWhere<Self>
    {
        Publishers.TryContainsWhere(upstream: self, predicate: predicate)
    }
}

extension Publishers {
    /// The result of `contains` with a closure.
    public struct ContainsWhere<Upstream: Publisher>: Publisher {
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
            upstream.fold(for: subscriber, from: false) { [predicate] isFound, value in
                isFound = predicate(value)
                return isFound
            }
        }
    }
}

extension Publishers.ContainsWhere: Sendable where Upstream: Sendable {}

extension Publishers {
    /// The result of `tryContains` with a closure.
    public struct TryContainsWhere<Upstream: Publisher>: Publisher {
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
            upstream.fold(for: subscriber, from: false) { [predicate] isFound, value in
                isFound = try predicate(value)
                return isFound
            }
        }
    }
}

extension Publishers.TryContainsWhere: Sendable where Upstream: Sendable {}

extension Publishers {
    /// The result of `contains(_:)`.
    public struct Contains<Upstream: Publisher>: Publisher where Upstream.Output: Equatable {
        /// The type of the values.
        public typealias Output = Bool
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The value to look for.
        public let output: Upstream.Output

        /// Creates the publisher from its parts.
        @inlinable public init(upstream: Upstream, output: Upstream.Output) {
            self.upstream = upstream
            self.output = output
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.fold(for: subscriber, from: false) { [output] isFound, value in
                isFound = value == output
                return isFound
            }
        }
    }
}

extension Publishers.Contains: Sendable where Upstream: Sendable, Upstream.Output: Sendable {}

extension Publishers.Contains: Equatable where Upstream: Equatable, Upstream.Output: Equatable {}
