extension Publisher {
    /// Follows whichever of two publishers first sends a value or completes, and cancels the other.
    ///
    /// - Demand: passed to both until one has won, and then to that one.
    public func race<Other: Publisher<Output, Failure>>(with other: Other)
        -> Publishers.Race<AnyPublisher<Output, Failure>>
    {
        [eraseToAnyPublisher(), other.eraseToAnyPublisher()].race()
    }
}

extension Collection where Element: Publisher {
    /// Follows the first of the publishers to signal, like `race(with:)`. An empty collection finishes at once.
    public func race() -> Publishers.Race<Element> { Publishers.Race(publishers: Array(self)) }
}

extension Publishers {
    /// The result of `race`.
    public struct Race<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        let publishers: [Upstream]

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let outlet: Outlet<Output, Failure> = Outlet(subscriber)
            let contenders: [Inlet] = publishers.map { _ in outlet.inlets.add() }
            let winner: Locked<Inlet?> = Locked(nil)

            func wins(_ inlet: Inlet) -> Bool {
                let earlier: Inlet? = winner.withLock { winner in
                    defer { winner = winner ?? inlet }
                    return winner
                }
                if let earlier { return earlier === inlet }
                for loser in contenders where loser !== inlet { loser.cancel() }
                return true
            }

            if publishers.isEmpty { outlet.send(completion: .finished) }
            outlet.open { demand in
                for inlet in winner.withLock({ $0.map { [$0] } }) ?? contenders { outlet.request(demand, from: inlet) }
            }
            for (publisher, inlet) in Swift.zip(publishers, contenders) {
                outlet.connect(publisher, through: inlet) { value in
                    if wins(inlet) { outlet.send(value) }
                    return .none
                } onCompletion: {
                    if wins(inlet) { outlet.send(completion: $0) }
                }
            }

        }
    }
}

extension Publishers.Race: Sendable where Upstream: Sendable {}

extension Publishers.Race: Equatable where Upstream: Equatable {}
