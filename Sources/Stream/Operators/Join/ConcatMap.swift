extension Publisher {
    /// Makes a publisher of each value, and runs them one after another.
    ///
    /// - Demand: a subject's values are queued without limit while an inner publisher runs, so none is lost. A source that
    ///   produces on request is read 32 values at a time, so it may be endless.
    /// - Completion: as in `flatMap`.
    @preconcurrency public func concatMap<P: Publisher>(
        _ transform: @escaping @Sendable (Output) -> P
    ) -> Publishers.FlatMap<P, Publishers.Queued<Self>> where P.Failure == Failure {
        Publishers.FlatMap(upstream: Publishers.Queued(upstream: self), maxPublishers: .max(1), transform: transform)
    }

    /// Like `concatMap`, for an upstream that cannot fail.
    @_disfavoredOverload @preconcurrency public func concatMap<P: Publisher>(
        _ transform: @escaping @Sendable (Output) -> P
    ) -> Publishers.FlatMap<P, Publishers.Queued<Publishers.SetFailureType<Self, P.Failure>>> where Failure == Never {
        setFailureType(to: P.Failure.self).concatMap(transform)
    }

    /// Makes a publisher of each value, and follows only the newest, as `switchToLatest()` does.
    @preconcurrency public func flatMapLatest<P: Publisher>(
        _ transform: @escaping @Sendable (Output) -> P
    ) -> Publishers.SwitchToLatest<P, Publishers.Map<Self, P>> where P.Failure == Failure {
        Publishers.SwitchToLatest(upstream: map(transform))
    }

    /// Like `flatMapLatest`, for an upstream that cannot fail.
    @_disfavoredOverload @preconcurrency public func flatMapLatest<P: Publisher>(
        _ transform: @escaping @Sendable (Output) -> P
    ) -> Publishers.SwitchToLatest<P, Publishers.Map<Publishers.SetFailureType<Self, P.Failure>, P>>
    where Failure == Never {
        setFailureType(to: P.Failure.self).flatMapLatest(transform)
    }
}

extension Publishers {
    /// The queue in front of `concatMap` and `asyncMap`, which loses nothing that a subject sends.
    public struct Queued<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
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
            let outlet: Outlet<Output, Failure> = Outlet(subscriber)
            let inlet: Inlet = outlet.inlets.add()
            let pacer: Pacer = Pacer(request: outlet.request(_:from:)) { $0 == 0 || outlet.demand.count > 0 }
            let side: Int = pacer.addSide(inlet)
            let isStarted: Locked<Bool> = Locked(false)
            outlet.open { _ in
                if isStarted.exchange(true) { pacer.pump() } else { pacer.add(.unlimited) }
            }
            outlet.connect(upstream, through: inlet) {
                pacer.noteSubscription(of: side)
            } onValue: { value in
                let owed: Subscribers.Demand? = pacer.noteValue(from: side)
                outlet.send(value)
                return owed ?? .none
            } onCompletion: {
                outlet.send(completion: $0)
            }

        }
    }
}

extension Publishers.Queued: Sendable where Upstream: Sendable {}

extension Publishers.Queued: Equatable where Upstream: Equatable {}
