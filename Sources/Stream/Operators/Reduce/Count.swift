extension Publisher {
    /// Publishes the number of values, when the upstream finishes.
    ///
    /// - Demand: asks for everything. The result waits for a request.
    @inlinable public func count() -> Publishers.Count<Self> { Publishers.Count(upstream: self) }
}

extension Publishers {
    /// The result of `count()`.
    public struct Count<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Int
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
            upstream.fold(for: subscriber, from: 0) { count, _ in
                count += 1
                return false
            }
        }
    }
}

extension Publishers.Count: Sendable where Upstream: Sendable {}

extension Publishers.Count: Equatable where Upstream: Equatable {}
