/// Wraps a callback or delegate API as a publisher.
///
///     CallbackPublisher<Reading, Never>(buffering: .newest(16)) { emitter in
///         let token = sensor.observe { emitter.send($0) }
///         return { token.stop() }
///     }
///
/// - Demand: values that have not been requested are kept or dropped as the policy says.
/// - Completion: follows the kept values.
public struct CallbackPublisher<Output, Failure: Error>: Publisher {
    /// The way in for one subscriber's events. Any thread may use it; once the stream has ended, it ignores them.
    public struct Emitter {
        let outlet: Outlet<Output, Failure>
        fileprivate let policy: BufferingPolicy

        /// Whether the subscriber is waiting for a value. A source that can pause should do so while this is false.
        public var hasDemand: Bool { outlet.demand.count > 0 }

        /// Calls `action` after each later request, on any thread, so that a paused source can go on.
        public func onRequest(_ action: @escaping @Sendable () -> Void) {
            outlet.onRequest.exchange(Callback { _ in action() })
            outlet.inlets.onClose { outlet.onRequest.exchange(nil) }
        }

        /// Publishes `value`.
        public func send(_ value: Output) { outlet.send(.value(value), buffering: policy) }

        /// Ends the stream.
        public func send(completion: Subscribers.Completion<Failure>) {
            outlet.send(.completion(completion), buffering: policy)
        }
    }

    private let policy: BufferingPolicy
    private let start: @Sendable (Emitter) -> () -> Void

    /// Creates the publisher. `start` runs for each subscriber, on the thread that subscribes, and returns the teardown.
    ///
    /// The teardown runs exactly once, on the thread that cancels or ends the stream.
    @preconcurrency public init(buffering policy: BufferingPolicy, _ start: @escaping @Sendable (Emitter) -> () -> Void)
    {
        self.policy = policy
        self.start = start
    }

    /// Attaches `subscriber`.
    public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        let outlet: Outlet<Output, Failure> = Outlet(subscriber)
        outlet.open()
        if !outlet.isClosed { outlet.inlets.onClose(start(Emitter(outlet: outlet, policy: policy))) }
    }
}

extension CallbackPublisher: Sendable where Output: Sendable {}
extension CallbackPublisher.Emitter: Sendable where Output: Sendable {}
