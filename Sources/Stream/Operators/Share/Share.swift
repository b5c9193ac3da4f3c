extension Publisher {
    /// Shares one subscription to the upstream among all subscribers, for as long as there are any.
    ///
    /// - Demand: asks for everything. A subscriber with no demand misses the value.
    /// - Completion: later subscribers get only the completion.
    @inlinable public func share() -> Publishers.Share<Self> { Publishers.Share(upstream: self) }

    /// Like `share()`, but each new subscriber first gets the newest `count` values, after the completion too.
    ///
    /// If all subscribers cancel before the completion, the next one starts afresh.
    ///
    /// - Demand: asks for everything. For a subscriber with no demand, the newest `count` values are kept.
    @inlinable public func share(replay count: Int) -> Publishers.Share<Self> { Publishers.Share(upstream: self, replay: count) }
}

extension Publishers {
    /// The result of `share()` and `share(replay:)`.
    public final class Share<Upstream: Publisher>: Publisher, Equatable {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        @usableFromInline let connection: SharedConnection<ReplaySubject<Output, Failure>>

        /// Shares `upstream`.
        @inlinable public convenience init(upstream: Upstream) { self.init(upstream: upstream, replay: 0) }

        @inlinable init(upstream: Upstream, replay: Int) {
            require(replay >= 0, "share needs a replay count of zero or more, not \(replay)")
            self.upstream = upstream
            connection = SharedConnection(outlivesCompletion: true) {
                ReplaySubject(bufferSize: replay)
            } connect: { _, run in
                upstream.subscribe(SubjectFeeder(run.source, through: run.inlet))
            }
        }

        /// Attaches `subscriber`, and subscribes to the upstream if it is the first.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) { connection.attach(subscriber) }

        /// Whether both are the same object.
        public static func == (lhs: Share, rhs: Share) -> Bool { lhs === rhs }
    }
}

extension Publishers.Share: Sendable where Upstream: Sendable {}
