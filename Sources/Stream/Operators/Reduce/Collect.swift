extension Publisher {
    /// Publishes all values as one array, when the upstream finishes.
    ///
    /// - Demand: asks for everything. The result waits for a request.
    public func collect() -> Publishers.Collect<Self> { Publishers.Collect(upstream: self) }

    /// Publishes the values in arrays of `count`, which must be above zero.
    ///
    /// - Demand: multiplied by `count`.
    /// - Completion: a finish sends what is left over first; a failure discards it.
    public func collect(_ count: Int) -> Publishers.CollectByCount<Self> {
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
        public init(upstream: Upstream) {
            self.upstream = upstream
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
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
        public init(upstream: Upstream, count: Int) {
            self.upstream = upstream
            self.count = count
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            require(count > 0, "collect needs a count above zero, not \(count)")
            let outlet: Outlet<Output, Failure> = Outlet(subscriber)
            let batch: Cell<Output?> = Cell(nil)
            let inlet: Inlet = outlet.inlets.add()
            outlet.open { [count] in outlet.request($0 * count, from: inlet) }
            outlet.connect(upstream, through: inlet) { [count] value in
                var values: Output = batch.value.take() ?? []
                values.append(value)
                if values.count == count { outlet.send(values) } else { batch.value = values }
                return .none
            } onCompletion: { completion in
                if completion.error == nil {
                    outlet.finish(with: batch.value)
                } else {
                    outlet.send(completion: completion)
                }
            }

        }
    }
}

extension Publishers.CollectByCount: Sendable where Upstream: Sendable {}

extension Publishers.CollectByCount: Equatable where Upstream: Equatable {}
