extension ConnectablePublisher {
    /// Connects when the first subscriber comes, and disconnects when the last one leaves.
    ///
    /// - Demand: passed on unchanged.
    @inlinable public func autoconnect() -> Publishers.Autoconnect<Self> { Publishers.Autoconnect(upstream: self) }
}

extension Publishers {
    /// The result of `autoconnect()`.
    public final class Autoconnect<Upstream: ConnectablePublisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        @usableFromInline let connection: SharedConnection<Upstream>

        /// Wraps `upstream`.
        @inlinable public init(upstream: Upstream) {
            self.upstream = upstream
            connection = SharedConnection(
                source: { upstream },
                connect: { _, run in
                    if let source = run.source as? any InletConnectable { return source.connect(through: run.inlet) }
                    run.inlet.attach(link: Teardown(run.source.connect().cancel))
                })
        }

        /// Attaches `subscriber`, and connects if it is the first.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            connection.attach(subscriber)
        }
    }
}

extension Publishers.Autoconnect: Sendable where Upstream: Sendable {}

/// A connectable publisher that can be disconnected before `connect` has returned.
@usableFromInline protocol InletConnectable {
    func connect(through inlet: Inlet)
}

extension Publishers.Multicast: InletConnectable {}
extension Publishers.MakeConnectable: InletConnectable {}
