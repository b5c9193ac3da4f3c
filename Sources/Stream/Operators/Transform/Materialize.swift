extension Publisher {
    /// Publishes each value, and then the completion, as an event, and finishes.
    ///
    /// - Demand: passed on unchanged. The completion's event waits for a request.
    public func materialize() -> Publishers.Materialize<Self> { Publishers.Materialize(upstream: self) }

    /// Turns events back into values and a completion, which cancels the upstream.
    ///
    /// - Demand: passed on unchanged, so a completion's event needs a request like any value.
    public func dematerialize<Value, EventFailure>() -> Publishers.Dematerialize<Self, Value, EventFailure>
    where Output == Subscribers.Event<Value, EventFailure>, Failure == Never {
        Publishers.Dematerialize(upstream: self)
    }
}

extension Publishers {
    /// The result of `materialize()`.
    public struct Materialize<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Subscribers.Event<Upstream.Output, Upstream.Failure>
        /// The type of the error.
        public typealias Failure = Never

        let upstream: Upstream

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let outlet: Outlet<Output, Never> = Outlet(subscriber)
            outlet.open(forwardingDemandTo: upstream) { value in
                outlet.send(.value(value))
                return .none
            } onCompletion: {
                outlet.finish(with: .completion($0))
            }
        }
    }
}

extension Publishers.Materialize: Sendable where Upstream: Sendable {}

extension Publishers.Materialize: Equatable where Upstream: Equatable {}

extension Publishers {
    /// The result of `dematerialize()`.
    public struct Dematerialize<Upstream: Publisher, Output, Failure: Error>: Publisher
    where Upstream.Output == Subscribers.Event<Output, Failure>, Upstream.Failure == Never {
        let upstream: Upstream

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.setFailureType(to: Failure.self).subscribe(
                StoppingStage(
                    subscriber,
                    step: { event in
                        switch event {
                        case .value(let value): .emit(value)
                        case .completion(let completion): completion.error.map { .fail($0) } ?? .finish(last: nil)
                        }
                    }))
        }
    }
}

extension Publishers.Dematerialize: Sendable where Upstream: Sendable {}

extension Publishers.Dematerialize: Equatable where Upstream: Equatable {}
