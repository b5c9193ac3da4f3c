extension Publisher {
    /// Drops values until one fails `predicate`, and publishes that one and all after it.
    ///
    /// - Demand: passed on, plus one for each dropped value.
    @preconcurrency @inlinable public func drop(while predicate: @escaping @Sendable (Output) -> Bool)
        -> Publishers.DropWhile<Self>
    {
        Publishers.DropWhile(upstream: self, predicate: predicate)
    }

    /// Like `drop`, but a thrown error cancels the upstream and fails the stream.
    @preconcurrency @inlinable public func tryDrop(while predicate: @escaping @Sendable (Output) throws -> Bool)
        -> Publishers.TryDropWhile<Self>
    {
        Publishers.TryDropWhile(upstream: self, predicate: predicate)
    }
}

extension Publishers {
    /// The result of `drop` with a closure.
    public struct DropWhile<Upstream: Publisher>: Publisher {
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
                StatefulStage(subscriber, from: true) { [predicate] isDropping, value in
                    if isDropping { isDropping = predicate(value) }
                    return isDropping ? nil : .some(value)
                })
        }
    }
}

extension Publishers.DropWhile: Sendable where Upstream: Sendable {}

extension Publishers {
    /// The result of `tryDrop` with a closure.
    public struct TryDropWhile<Upstream: Publisher>: Publisher {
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
            let isDropping = Cell<Bool>(true)
            upstream.subscribe(
                StoppingStage(
                    subscriber,
                    step: { [predicate] value in
                        if isDropping.value { isDropping.value = try predicate(value) }
                        return isDropping.value ? .skip : .emit(value)
                    }))
        }
    }
}

extension Publishers.TryDropWhile: Sendable where Upstream: Sendable {}
