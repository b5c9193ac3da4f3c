extension Publisher where Output: Publisher {
    /// Publishes the values of the newest inner publisher, and cancels the one before it.
    ///
    /// - Demand: the upstream is asked for everything. Each inner publisher gets what is still unmet.
    /// - Completion: finishes when the upstream and the newest inner publisher have. Either failure ends it at once.
    public func switchToLatest() -> Publishers.SwitchToLatest<Output, Self> where Output.Failure == Failure {
        Publishers.SwitchToLatest(upstream: self)
    }

    /// Like `switchToLatest`, for inner publishers that cannot fail.
    @_disfavoredOverload public func switchToLatest()
        -> Publishers.SwitchToLatest<
            Publishers.SetFailureType<Output, Failure>, Publishers.Map<Self, Publishers.SetFailureType<Output, Failure>>
        > where Output.Failure == Never
    {
        Publishers.SwitchToLatest(upstream: map(assumingSendable { $0.setFailureType(to: Failure.self) }))
    }

    /// Like `switchToLatest`, for an upstream that cannot fail.
    @_disfavoredOverload public func switchToLatest()
        -> Publishers.SwitchToLatest<Output, Publishers.SetFailureType<Self, Output.Failure>>
    where Failure == Never {
        Publishers.SwitchToLatest(upstream: setFailureType(to: Output.Failure.self))
    }
}

extension Publishers {
    /// The result of `switchToLatest()`.
    public struct SwitchToLatest<P: Publisher, Upstream: Publisher>: Publisher
    where P == Upstream.Output, P.Failure == Upstream.Failure {
        /// The type of the values.
        public typealias Output = P.Output
        /// The type of the error.
        public typealias Failure = P.Failure

        /// The source of the values.
        public let upstream: Upstream

        /// Creates the publisher from its parts.
        public init(upstream: Upstream) {
            self.upstream = upstream
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let switcher: Switcher<Output, Failure> = Switcher(subscriber)
            let outlet: Outlet<Output, Failure> = switcher.outlet
            let progress: Locked<(started: Int, lastFinished: Int, isUpstreamFinished: Bool)> = Locked((0, 0, false))

            /// `inner` is the number of the inner publisher that ended, or nil for the upstream.
            func ended(_ completion: Subscribers.Completion<Failure>, inner: Int?) {
                let isOver: Bool = progress.withLock { progress in
                    guard inner ?? progress.started == progress.started else { return false }
                    if let inner { progress.lastFinished = inner } else { progress.isUpstreamFinished = true }
                    return completion.error != nil
                        || progress.isUpstreamFinished && progress.lastFinished == progress.started
                }
                if isOver { outlet.send(completion: completion) }
            }

            switcher.open()
            outlet.connect(upstream, through: outlet.inlets.add(), demand: .unlimited) { publisher in
                let number: Int = progress.withLock { progress in
                    progress.started += 1
                    return progress.started
                }
                switcher.follow(publisher) { ended($0, inner: number) }
                return .none
            } onCompletion: {
                ended($0, inner: nil)
            }
        }
    }
}

extension Publishers.SwitchToLatest: Sendable where Upstream: Sendable {}
