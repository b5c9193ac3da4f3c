extension Publisher {
    /// Publishes all values as one array, when the upstream finishes.
    ///
    /// - Demand: asks for everything. The result waits for a request.
    @inlinable public func collect() -> Publishers.Collect<Self> { Publishers.Collect(upstream: self) }

    /// Publishes the values in arrays of `count`, which must be above zero.
    ///
    /// - Demand: multiplied by `count`.
    /// - Completion: a finish sends what is left over first; a failure discards it.
    @inlinable public func collect(_ count: Int) -> Publishers.CollectByCount<Self> {
        Publishers.CollectByCount(upstream: self, count: count)
    }
}

extension Publishers {
    /// The result of `collect()`.
    public struct Collect<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = [Upstream.Output]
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
            upstream.fold(for: subscriber, from: []) { values, value in
                values.append(value)
                return false
            }
        }
    }
}

extension Publishers.Collect: Sendable where Upstream: Sendable {}

extension Publishers.Collect: Equatable where Upstream: Equatable {}

extension Publishers {
    /// The result of `collect` with a count.
    public struct CollectByCount<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = [Upstream.Output]
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The size of each array.
        public let count: Int

        /// Creates the publisher from its parts.
        @inlinable public init(upstream: Upstream, count: Int) {
            self.upstream = upstream
            self.count = count
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            require(count > 0, "collect needs a count above zero, not \(count)")
            upstream.subscribe(
                TrailingStage(subscriber, state: Cell((values: Output(), count: count)), factor: count) {
                    batch, value in
                    // Capacity grows on use past this, so that `Int.max` is a valid count.
                    if batch.value.values.isEmpty {
                        batch.value.values.reserveCapacity(Swift.min(batch.value.count, 128))
                    }
                    batch.value.values.append(value)
                    return batch.value.values.count == batch.value.count ? exchange(&batch.value.values, with: []) : nil
                } end: { batch, completion in
                    if let error = completion.error { return .failure(error) }
                    return .success(batch.value.values.isEmpty ? nil : batch.value.values)
                })
        }
    }
}

extension Publishers.CollectByCount: Sendable where Upstream: Sendable {}

extension Publishers.CollectByCount: Equatable where Upstream: Equatable {}
