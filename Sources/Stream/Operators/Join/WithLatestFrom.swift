extension Publisher {
    /// Publishes the newest value of `other` in place of each value, and drops values until `other` has sent one.
    ///
    /// - Demand: passed on, plus one for each dropped value. `other` is asked for everything.
    /// - Completion: finishes with the upstream. Either failure ends it.
    public func withLatestFrom<Other: Publisher>(_ other: Other) -> Publishers.WithLatestFrom<Self, Other, Other.Output>
    where Other.Failure == Failure {
        withLatestFrom(other, assumingSendable { _, latest in latest })
    }

    /// Like `withLatestFrom(_:)`, but publishes what `transform` makes of the value and the newest of `other`.
    @preconcurrency public func withLatestFrom<Other: Publisher, T>(
        _ other: Other, _ transform: @escaping @Sendable (Output, Other.Output) -> T
    ) -> Publishers.WithLatestFrom<Self, Other, T> where Other.Failure == Failure {
        Publishers.WithLatestFrom(upstream: self, other: other, transform: transform)
    }

    /// Publishes the newest value whenever `trigger` sends, unless it has been published already. Older ones are dropped.
    ///
    /// - Demand: both are asked for everything. A signal that finds no demand is skipped.
    /// - Completion: when either ends, dropping a value that is still waiting.
    public func sample<Trigger: Publisher>(on trigger: Trigger) -> Publishers.Sample<Self, Trigger>
    where Trigger.Failure == Failure {
        Publishers.Sample(upstream: self, trigger: trigger)
    }
}

extension Publishers {
    /// The result of `withLatestFrom`.
    public struct WithLatestFrom<Upstream: Publisher, Other: Publisher, Output>: Publisher
    where Upstream.Failure == Other.Failure {
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        let upstream: Upstream
        let other: Other
        let transform: @Sendable (Upstream.Output, Other.Output) -> Output

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let outlet: Outlet<Output, Failure> = Outlet(subscriber)
            let latest: Locked<Other.Output?> = Locked(nil)
            outlet.connect(other, through: outlet.inlets.add(), demand: .unlimited) { value in
                latest.exchange(value)
                return .none
            } onCompletion: {
                if $0.error != nil { outlet.send(completion: $0) }
            }
            outlet.open(forwardingDemandTo: upstream) { [transform] value in
                guard let newest: Other.Output = latest.withLock({ $0 }) else { return .max(1) }
                outlet.send(transform(value, newest))
                return .none
            } onCompletion: {
                outlet.send(completion: $0)
            }
        }
    }
}

extension Publishers.WithLatestFrom: Sendable where Upstream: Sendable, Other: Sendable {}

extension Publishers {
    /// The result of `sample(on:)`.
    public struct Sample<Upstream: Publisher, Trigger: Publisher>: Publisher where Upstream.Failure == Trigger.Failure {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        let upstream: Upstream
        let trigger: Trigger

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let outlet: Outlet<Output, Failure> = Outlet(subscriber)
            let latest: Locked<Output?> = Locked(nil)
            outlet.open(consuming: upstream, onValue: { latest.exchange($0) }, onCompletion: outlet.send(completion:))
            outlet.connect(trigger, through: outlet.inlets.add(), demand: .unlimited) { _ in
                outlet.withTurn {
                    if outlet.surplus < 0, let value: Output = latest.exchange(nil) { outlet.emit(value) }
                }
                return .none
            } onCompletion: {
                outlet.send(completion: $0)
            }

        }
    }
}

extension Publishers.Sample: Sendable where Upstream: Sendable, Trigger: Sendable {}

extension Publishers.Sample: Equatable where Upstream: Equatable, Trigger: Equatable {}
