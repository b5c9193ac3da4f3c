extension Publisher {
    /// Shares one subscription to the upstream among all subscribers, for as long as there are any.
    ///
    /// - Demand: asks for everything, but a source that can wait pauses for the slowest loop, worker, queue or actor. A
    ///   subscriber of your own misses a value that it has not asked for.
    /// - Completion: later subscribers get only the completion.
    @inlinable public func share() -> Publishers.Share<Self> { Publishers.Share(upstream: self) }

    /// Like `share()`, but each new subscriber first gets the newest `count` values, after the completion too.
    ///
    /// If all subscribers cancel before the completion, the next one starts afresh.
    ///
    /// - Demand: as for `share()`. For a subscriber with no demand, the newest `count` values are kept.
    @_disfavoredOverload @inlinable public func share(replay count: Int) -> Publishers.Share<Self> {
        Publishers.Share(upstream: self, replay: count)
    }

    /// Like `share(replay:)`, but it starts afresh after a completion too, so a `retry` after it tries the upstream again.
    ///
    /// - Demand: as for `share()`. For a subscriber with no demand, the newest `count` values are kept.
    /// - Completion: reaches the present subscribers. The next one subscribes to the upstream anew, with nothing replayed.
    @_disfavoredOverload @inlinable public func shareWhileSubscribed(replay count: Int = 0) -> AnyPublisher<
        Output, Failure
    > {
        require(count >= 0, "shareWhileSubscribed needs a replay count of zero or more, not \(count)")
        let connection = SharedConnection {
            ReplaySubject<Output, Failure>(bufferSize: count)
        } connect: { connection, run in
            subscribe(
                ObservingStage(
                    SubjectFeeder(run.source, through: run.inlet), onCompletion: { _ in connection.retire(run) }))
        }
        return AnyPublisher(attach: { connection.attach($0) })
    }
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
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            connection.attach(subscriber)
        }

        /// Whether both are the same object.
        public static func == (lhs: Share, rhs: Share) -> Bool { lhs === rhs }
    }
}

extension Publishers.Share: Sendable where Upstream: Sendable {}
