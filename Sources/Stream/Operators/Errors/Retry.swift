extension Publisher {
    /// Subscribes again at once after a failure, up to `retries` times in all. A negative count means for ever.
    ///
    /// - Demand: passed on unchanged. Each attempt gets what is still unmet.
    @inlinable public func retry(_ retries: Int) -> Publishers.Retry<Self> {
        Publishers.Retry(upstream: self, retries: retries)
    }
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
        @inlinable public init(upstream: Upstream, retries: Int?) {
            self.upstream = upstream
            self.retries = retries
        }

        // swift-format-ignore: NoLeadingUnderscores
        /// The whole stream, if it is known.
        @inlinable public var _outcome: Result<Output?, Failure>? { upstream.knownSuccess() }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            attempt(with: Switcher("retry", receiver: .wrapping(subscriber)), retriesLeft: retries ?? -1)
        }

        @inlinable func attempt(with switcher: Switcher<Output, Failure>, retriesLeft: Int) {
            switcher.follow(upstream) { completion in
                guard completion.error != nil, retriesLeft != 0 else { return switcher.send(completion: completion) }
                switcher.restart { attempt(with: $0, retriesLeft: retriesLeft > 0 ? retriesLeft - 1 : -1) }
            }
        }
    }
}

extension Publishers.Retry: Sendable where Upstream: Sendable {}

extension Publishers.Retry: Equatable where Upstream: Equatable {}
