extension Publisher {
    /// Feeds all subscribers through one subject, which `createSubject` makes when it is first needed.
    ///
    /// - Demand: the subject decides, after `connect()`.
    @preconcurrency public func multicast<S: Subject<Output, Failure>>(_ createSubject: @escaping @Sendable () -> S)
        -> Publishers.Multicast<Self, S>
    {
        Publishers.Multicast(upstream: self, createSubject: createSubject)
    }

    /// Feeds all subscribers through `subject`.
    ///
    /// - Demand: the subject decides, after `connect()`.
    public func multicast<S: Subject<Output, Failure>>(subject: S) -> Publishers.Multicast<Self, S> {
        multicast(assumingSendable { subject })
    }
}

extension Publisher where Failure == Never {
    /// Holds the upstream back until `connect()`, and then shares it.
    ///
    /// - Demand: asks for everything. A subscriber with no demand misses the value.
    public func makeConnectable() -> Publishers.MakeConnectable<Self> { Publishers.MakeConnectable(upstream: self) }
}

extension Publishers {
    /// The result of `multicast`.
    public final class Multicast<Upstream: Publisher, SubjectType: Subject>: ConnectablePublisher
    where Upstream.Output == SubjectType.Output, Upstream.Failure == SubjectType.Failure {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// Makes the subject. It is called once.
        public let createSubject: @Sendable () -> SubjectType
        /// A gate and not a lock, because `createSubject` is the user's code.
        private let gate: Gate = Gate()
        private let cache: Cell<SubjectType?> = Cell(nil)

        /// Creates the publisher from its parts.
        @preconcurrency public init(upstream: Upstream, createSubject: @escaping @Sendable () -> SubjectType) {
            self.upstream = upstream
            self.createSubject = createSubject
        }

        /// Attaches `subscriber` to the subject.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) { subject.subscribe(subscriber) }

        /// Subscribes the subject to the upstream. Each call makes another subscription.
        public func connect() -> any Cancellable { upstream.subscribe(subject) }

        private var subject: SubjectType {
            let ownsGate: Bool = gate.enter()
            defer { while ownsGate && !gate.leave() {} }
            let subject: SubjectType = cache.value ?? createSubject()
            cache.value = subject
            return subject
        }
    }

    /// The result of `makeConnectable()`.
    public struct MakeConnectable<Upstream: Publisher>: ConnectablePublisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        private let multicast: Multicast<Upstream, PassthroughSubject<Output, Failure>>

        /// Wraps `upstream`.
        public init(upstream: Upstream) {
            multicast = upstream.multicast(subject: PassthroughSubject())
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) { multicast.subscribe(subscriber) }

        /// Subscribes to the upstream.
        public func connect() -> any Cancellable { multicast.connect() }

        func connect(through inlet: Inlet) { multicast.connect(through: inlet) }
    }
}

// Its one mutable part is behind the gate, and a subject is only called, never copied.
extension Publishers.Multicast: @unchecked Sendable where Upstream: Sendable {}
extension Publishers.MakeConnectable: Sendable where Upstream: Sendable {}

extension Publishers.Multicast {
    /// Feeds the subject through `inlet`, which can stop even an upstream that never returns from its first request.
    func connect(through inlet: Inlet) {
        upstream.subscribe(InletSubscriber(inlet, feeding: subject))
    }
}
