extension Publisher {
    /// Raises `SIGTRAP` when a closure returns true. That stops in a debugger, and ends the process without one.
    ///
    /// - Demand: passed on unchanged.
    @preconcurrency @inlinable public func breakpoint(
        receiveSubscription: (@Sendable (any Subscription) -> Bool)? = nil,
        receiveOutput: (@Sendable (Output) -> Bool)? = nil,
        receiveCompletion: (@Sendable (Subscribers.Completion<Failure>) -> Bool)? = nil
    ) -> Publishers.Breakpoint<Self> {
        Publishers.Breakpoint(
            upstream: self, receiveSubscription: receiveSubscription, receiveOutput: receiveOutput,
            receiveCompletion: receiveCompletion)
    }

    /// Raises `SIGTRAP` on a failure.
    @inlinable public func breakpointOnError() -> Publishers.Breakpoint<Self> {
        breakpoint(receiveCompletion: { $0.error != nil })
    }
}

extension Publishers {
    /// The result of `breakpoint` and `breakpointOnError()`.
    public struct Breakpoint<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// Says whether to stop at the subscription.
        public let receiveSubscription: (@Sendable (any Subscription) -> Bool)?
        /// Says whether to stop at a value.
        public let receiveOutput: (@Sendable (Upstream.Output) -> Bool)?
        /// Says whether to stop at the completion.
        public let receiveCompletion: (@Sendable (Subscribers.Completion<Upstream.Failure>) -> Bool)?

        /// Creates the publisher from its parts.
        @preconcurrency @inlinable public init(
            upstream: Upstream, receiveSubscription: (@Sendable (any Subscription) -> Bool)? = nil,
            receiveOutput: (@Sendable (Upstream.Output) -> Bool)? = nil,
            receiveCompletion: (@Sendable (Subscribers.Completion<Upstream.Failure>) -> Bool)? = nil
        ) {
            self.upstream = upstream
            self.receiveSubscription = receiveSubscription
            self.receiveOutput = receiveOutput
            self.receiveCompletion = receiveCompletion
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            func stop<Signal>(when test: ((Signal) -> Bool)?) -> (Signal) -> Void {
                { if test?($0) == true { stopInDebugger() } }
            }
            upstream.subscribe(
                ObservingStage(
                    subscriber, onSubscription: stop(when: receiveSubscription), onValue: stop(when: receiveOutput),
                    onCompletion: stop(when: receiveCompletion)))
        }
    }
}

extension Publishers.Breakpoint: Sendable where Upstream: Sendable {}
