extension Publisher {
    /// Publishes each value with its position, counted from zero.
    ///
    /// - Demand: passed on unchanged.
    public func enumerated() -> Publishers.Enumerated<Self> { Publishers.Enumerated(upstream: self) }

    /// Publishes each value but the first together with the one before it.
    ///
    /// - Demand: passed on, plus one for the first value.
    public func pairwise() -> Publishers.Pairwise<Self> { Publishers.Pairwise(upstream: self) }
}

extension Publishers {
    /// The result of `enumerated()`.
    public struct Enumerated<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = (offset: Int, element: Upstream.Output)
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        let upstream: Upstream

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let count: Cell<Int> = Cell(0)
            upstream.subscribe(
                MapStage(subscriber) { value in
                    defer { count.value += 1 }
                    return (count.value, value)
                })
        }
    }
}

extension Publishers.Enumerated: Sendable where Upstream: Sendable {}

extension Publishers.Enumerated: Equatable where Upstream: Equatable {}

extension Publishers {
    /// The result of `pairwise()`.
    public struct Pairwise<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = (previous: Upstream.Output, current: Upstream.Output)
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        let upstream: Upstream

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let previous: Cell<Upstream.Output?> = Cell(nil)
            upstream.subscribe(
                CompactMapStage(subscriber) { (value: Upstream.Output) in
                    defer { previous.value = value }
                    return previous.value.map { ($0, value) }
                })
        }
    }
}

extension Publishers.Pairwise: Sendable where Upstream: Sendable {}

extension Publishers.Pairwise: Equatable where Upstream: Equatable {}
