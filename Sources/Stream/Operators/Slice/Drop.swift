extension Publisher {
    /// Drops the first `count` values.
    ///
    /// - Demand: asks for `count` at once, and passes the rest on unchanged.
    public func dropFirst(_ count: Int = 1) -> Publishers.Drop<Self> { Publishers.Drop(upstream: self, count: count) }
}

extension Publishers {
    /// The result of `dropFirst(_:)`.
    public struct Drop<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// How many values to drop.
        public let count: Int

        /// Creates the publisher from its parts.
        public init(upstream: Upstream, count: Int) {
            self.upstream = upstream
            self.count = count
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            require(count >= 0, "dropFirst needs a count of zero or more, not \(count)")
            upstream.subscribe(DropStage(downstream: subscriber, remaining: Cell(count)))
        }
    }
}

extension Publishers.Drop: Sendable where Upstream: Sendable {}

extension Publishers.Drop: Equatable where Upstream: Equatable {}

private struct DropStage<Downstream: Subscriber>: Stage {
    typealias Failure = Downstream.Failure

    let downstream: Downstream
    let remaining: Cell<Int>

    func receive(subscription: any Subscription) {
        // The inlet gathers the subscriber's first request, so that the upstream gets a single one.
        let inlet: Inlet = Inlet()
        downstream.receive(subscription: inlet)
        inlet.attach(subscription, requesting: .max(remaining.value))
    }

    func receive(_ input: Downstream.Input) -> Subscribers.Demand {
        guard remaining.value > 0 else { return downstream.receive(input) }
        remaining.value -= 1
        return .none
    }
}
