extension Publisher {
    /// Subscribes again at once after a failure, up to `retries` times in all. A negative count means for ever.
    ///
    /// - Demand: passed on unchanged. Each attempt gets what is still unmet.
    public func retry(_ retries: Int) -> Publishers.Retry<Self> { Publishers.Retry(upstream: self, retries: retries) }
}

extension Publishers {
    /// The result of `retry(_:)`.
    public struct Retry<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// How often to try again. Nil or a negative count means for ever.
        public let retries: Int?

        /// Creates the publisher from its parts.
        public init(upstream: Upstream, retries: Int?) {
            self.upstream = upstream
            self.retries = retries
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let switcher: Switcher<Output, Failure> = Switcher(subscriber)
            switcher.open()
            attempt(with: switcher, retriesLeft: retries ?? -1)
        }

        private func attempt(with switcher: Switcher<Output, Failure>, retriesLeft: Int) {
            switcher.inLoop {
                switcher.follow(upstream) { completion in
                    guard completion.error != nil, retriesLeft != 0 else {
                        return switcher.outlet.send(completion: completion)
                    }
                    attempt(with: switcher, retriesLeft: retriesLeft > 0 ? retriesLeft - 1 : retriesLeft)
                }
            }
        }
    }
}

extension Publishers.Retry: Sendable where Upstream: Sendable {}

extension Publishers.Retry: Equatable where Upstream: Equatable {}
