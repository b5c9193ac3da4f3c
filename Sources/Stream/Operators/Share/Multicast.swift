extension Publisher {
    /// Feeds all subscribers through one subject, which `createSubject` makes when it is first needed.
    ///
    /// - Demand: the subject decides, after `connect()`.
    @preconcurrency @inlinable public func multicast<S: Subject<Output, Failure>>(
        _ createSubject: @escaping @Sendable () -> S
    )
        -> Publishers.Multicast<Self, S>
    {
        Publishers.Multicast(upstream: self, createSubject: createSubject)
    }

    /// Feeds all subscribers through `subject`.
    ///
    /// - Demand: the subject decides, after `connect()`.
    @inlinable public func multicast<S: Subject<Output, Failure>>(subject: S) -> Publishers.Multicast<Self, S> {
        multicast(assumingSendable { subject })
    }
}

extension Publisher where Failure == Never {
    /// Holds the upstream back until `connect()`, and then shares it.
    ///
    /// - Demand: asks for everything. A subscriber with no demand misses the value.
    @inlinable public func makeConnectable() -> Publishers.MakeConnectable<Self> {
        Publishers.MakeConnectable(upstream: self)
    }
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
        @usableFromInline let gate: Gate
        @usableFromInline let cache: Cell<SubjectType?>
        /// `autoconnect` gets here through a protocol, so only a closure is specialized for it.
        @usableFromInline let feed: (Multicast, Inlet) -> Void

        /// Creates the publisher from its parts.
        @preconcurrency @inlinable public init(upstream: Upstream, createSubject: @escaping @Sendable () -> SubjectType)
        {
            self.upstream = upstream
            self.createSubject = createSubject
            gate = Gate()
            cache = Cell(nil)
            feed = { $0.upstream.subscribe(SubjectFeeder($0.subject, through: $1)) }
        }

        /// Attaches `subscriber` to the subject.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            // The stage is there because the subject may be the program's own, and send after its completion.
            subject.subscribe(StatefulStage(subscriber, from: ()) { _, value in .some(value) })
        }

        /// Subscribes the subject to the upstream. Each call makes another subscription.
        @inlinable public func connect() -> any Cancellable { upstream.subscribe(subject) }

        @inlinable var subject: SubjectType {
            gate.withTurn {
                let subject = cache.value ?? createSubject()
                cache.value = subject
                return subject
            }
        }
    }

    /// The result of `makeConnectable()`.
    public struct MakeConnectable<Upstream: Publisher>: ConnectablePublisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        @usableFromInline let multicast: Multicast<Upstream, PassthroughSubject<Output, Failure>>

        /// Wraps `upstream`.
        @inlinable public init(upstream: Upstream) {
            multicast = upstream.multicast(subject: PassthroughSubject())
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            multicast.subscribe(subscriber)
        }

        /// Subscribes to the upstream.
        @inlinable public func connect() -> any Cancellable { multicast.connect() }

        @usableFromInline func connect(through inlet: Inlet) { multicast.connect(through: inlet) }
    }
}

// Its one mutable part is behind the gate, and a subject is only called, never copied.
extension Publishers.Multicast: @unchecked Sendable where Upstream: Sendable {}
extension Publishers.MakeConnectable: Sendable where Upstream: Sendable {}

extension Publishers.Multicast {
    /// Feeds the subject through `inlet`, which can stop even an upstream that never returns from its first request.
    @usableFromInline func connect(through inlet: Inlet) { feed(self, inlet) }
}
