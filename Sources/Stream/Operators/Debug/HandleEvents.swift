extension Publisher {
    /// Calls a closure just before each signal is passed on. Demand that the subscriber returns counts as a request.
    ///
    /// - Demand: passed on unchanged.
    @preconcurrency @inlinable public func handleEvents(
        receiveSubscription: (@Sendable (any Subscription) -> Void)? = nil,
        receiveOutput: (@Sendable (Output) -> Void)? = nil,
        receiveCompletion: (@Sendable (Subscribers.Completion<Failure>) -> Void)? = nil,
        receiveCancel: (@Sendable () -> Void)? = nil,
        receiveRequest: (@Sendable (Subscribers.Demand) -> Void)? = nil
    ) -> Publishers.HandleEvents<Self> {
        Publishers.HandleEvents(
            upstream: self, receiveSubscription: receiveSubscription, receiveOutput: receiveOutput,
            receiveCompletion: receiveCompletion, receiveCancel: receiveCancel, receiveRequest: receiveRequest)
    }
}

extension Publishers {
    /// The result of `handleEvents`.
    public struct HandleEvents<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// Hears of the subscription.
        public var receiveSubscription: (@Sendable (any Subscription) -> Void)?
        /// Hears of each value.
        public var receiveOutput: (@Sendable (Upstream.Output) -> Void)?
        /// Hears of the completion.
        public var receiveCompletion: (@Sendable (Subscribers.Completion<Upstream.Failure>) -> Void)?
        /// Hears of the cancel.
        public var receiveCancel: (@Sendable () -> Void)?
        /// Hears of each request.
        public var receiveRequest: (@Sendable (Subscribers.Demand) -> Void)?

        /// Creates the publisher from its parts.
        @preconcurrency @inlinable public init(
            upstream: Upstream, receiveSubscription: (@Sendable (any Subscription) -> Void)? = nil,
            receiveOutput: (@Sendable (Upstream.Output) -> Void)? = nil,
            receiveCompletion: (@Sendable (Subscribers.Completion<Upstream.Failure>) -> Void)? = nil,
            receiveCancel: (@Sendable () -> Void)? = nil,
            receiveRequest: (@Sendable (Subscribers.Demand) -> Void)? = nil
        ) {
            self.upstream = upstream
            self.receiveSubscription = receiveSubscription
            self.receiveOutput = receiveOutput
            self.receiveCompletion = receiveCompletion
            self.receiveCancel = receiveCancel
            self.receiveRequest = receiveRequest
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(
                ObservingStage(
                    subscriber, onSubscription: receiveSubscription, onValue: receiveOutput,
                    onCompletion: receiveCompletion,
                    onCancel: receiveCancel, onRequest: receiveRequest))
        }
    }
}

extension Publishers.HandleEvents: Sendable where Upstream: Sendable {}
