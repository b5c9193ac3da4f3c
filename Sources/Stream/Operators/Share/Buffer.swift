extension Publisher {
    /// Holds up to `size` values that the subscriber has not asked for yet.
    ///
    /// - Demand: as `prefetch` says. When the buffer is full, `whenFull` drops a value or fails the stream.
    /// - Completion: a finish follows the held values; a failure discards those that have not been requested.
    @inlinable public func buffer(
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
        @inlinable public init(
            upstream: Upstream, size: Int, prefetch: PrefetchStrategy, whenFull: BufferingStrategy<Upstream.Failure>
        ) {
            self.upstream = upstream
            self.size = size
            self.prefetch = prefetch
            self.whenFull = whenFull
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            require(size >= 0, "buffer needs a size of zero or more, not \(size)")
            // A buffer is there to set a bound, so the mark ends here.
            let outlet = Outlet(subscriber, honoursMark: false)
            // With no room to keep full, only the subscriber's own demand can be passed on.
            let inlet = prefetch == .keepFull && size == 0 ? outlet.addForwardingInlet() : outlet.addInlet()
            let creditor = prefetch == .keepFull && size > 0 ? inlet : nil
            outlet.connect(upstream, through: inlet, demand: prefetch == .keepFull ? .max(size) : .unlimited) {
                [size, whenFull] value in
                let renewal = outlet.send(value, from: creditor, holdingAtMost: size, whenFull: whenFull)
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
    @discardableResult @inlinable @inline(__always) func send(
        _ value: Output, from creditor: Inlet? = nil, holdingAtMost size: Int,
        whenFull: Publishers.BufferingStrategy<Failure>
    ) -> Subscribers.Demand {
        withTurn {
            guard surplus >= size, !isMarked else { return emit(value, from: creditor) }
            switch whenFull {
            case .dropNewest: break
            case .dropOldest: emit(value, keepingNewest: size)
            case .customError(let makeError): if !hasEnded { end(.failure(makeError())) }
            }
            return .none
        }
    }
}
