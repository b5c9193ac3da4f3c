extension Publisher {
    /// Holds up to `size` values that the subscriber has not asked for yet.
    ///
    /// - Demand: as `prefetch` says. When the buffer is full, `whenFull` drops a value or fails the stream.
    /// - Completion: a finish follows the held values; a failure discards those that have not been requested.
    public func buffer(
        size: Int, prefetch: Publishers.PrefetchStrategy, whenFull: Publishers.BufferingStrategy<Failure>
    ) -> Publishers.Buffer<Self> {
        Publishers.Buffer(upstream: self, size: size, prefetch: prefetch, whenFull: whenFull)
    }
}

extension Publishers {
    /// How a buffer asks its upstream for values.
    public enum PrefetchStrategy: Hashable, Sendable {
        /// Asks for as many as it can hold, and then for one per value delivered.
        case keepFull
        /// Asks for everything.
        case byRequest
    }

    /// What a full buffer does with another value.
    public enum BufferingStrategy<Failure: Error>: Sendable {
        /// Drops that value.
        case dropNewest
        /// Drops the oldest held value to make room.
        case dropOldest
        /// Cancels the upstream, and fails with the closure's error.
        @preconcurrency case customError(@Sendable () -> Failure)
    }
}

extension Publishers {
    /// The result of `buffer(size:prefetch:whenFull:)`.
    public struct Buffer<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// How many values it can hold.
        public let size: Int
        /// How it asks for values.
        public let prefetch: PrefetchStrategy
        /// What it does when full.
        public let whenFull: BufferingStrategy<Upstream.Failure>

        /// Creates the publisher from its parts.
        public init(
            upstream: Upstream, size: Int, prefetch: PrefetchStrategy, whenFull: BufferingStrategy<Upstream.Failure>
        ) {
            self.upstream = upstream
            self.size = size
            self.prefetch = prefetch
            self.whenFull = whenFull
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            require(size >= 0, "buffer needs a size of zero or more, not \(size)")
            let outlet: Outlet<Output, Failure> = Outlet(subscriber)
            let inlet: Inlet = outlet.inlets.add()
            let creditor: Inlet? = prefetch == .keepFull && size > 0 ? inlet : nil
            // With no room to keep full, only the subscriber's own demand can be passed on.
            let forwardsDemand: Bool = prefetch == .keepFull && size == 0
            // After the subscription, so that a subscriber's first request covers what a sequence sends at once.
            outlet.open(onRequest: forwardsDemand ? { outlet.request($0, from: inlet) } : nil)
            inlet.request(prefetch == .keepFull ? .max(size) : .unlimited)
            outlet.connect(upstream, through: inlet) { [size, whenFull] value in
                let renewal: Subscribers.Demand = outlet.send(
                    value, from: creditor, holdingAtMost: size, whenFull: whenFull)
                return creditor == nil ? .none : renewal
            } onCompletion: {
                outlet.send(completion: $0)
            }

        }
    }
}

extension Publishers.Buffer: Sendable where Upstream: Sendable {}

extension Outlet {
    /// Sends `value` into a buffer of `size`. Returns the demand to give back, as `emit` does.
    @discardableResult func send(
        _ value: Output, from creditor: Inlet? = nil, holdingAtMost size: Int,
        whenFull: Publishers.BufferingStrategy<Failure>
    ) -> Subscribers.Demand {
        withTurn {
            guard surplus >= size else { return emit(value, from: creditor) }
            switch whenFull {
            case .dropNewest: break
            case .dropOldest: emit(value, keepingNewest: size)
            case .customError(let makeError): if !hasEnded { end(.failure(makeError())) }
            }
            return .none
        }
    }
}
