/// A subject that gives each new subscriber its newest values first, after the completion too.
///
/// - Demand: for a subscriber with no demand, the newest `bufferSize` values are kept and older ones dropped. An upstream
///   is asked for everything once there is a subscriber with demand, or at once if there is a buffer.
/// - Completion: follows the kept values, even if it is a failure.
public final class ReplaySubject<Output, Failure: Error>: Subject {
    @usableFromInline let broadcaster: Replayer<Output, Failure>

    /// Creates a subject that keeps up to `bufferSize` values. `Int.max` keeps all of them.
    @inlinable public init(bufferSize: Int) {
        require(bufferSize >= 0, "ReplaySubject needs a bufferSize of zero or more, not \(bufferSize)")
        broadcaster = Replayer(history: ShortQueue(), limit: bufferSize, isPatient: true)
    }

    deinit { broadcaster.cancelUpstreams() }

    /// Keeps and publishes `value`.
    @inlinable public func send(_ value: Output) {
        if broadcaster.limit > 0 { broadcaster.storeAndSend(value) } else { broadcaster.send(value) }
    }

    /// Ends the stream.
    @inlinable public func send(completion: Subscribers.Completion<Failure>) {
        broadcaster.send(completion: completion)
    }

    /// Takes the subscription of an upstream.
    public func send(subscription: any Subscription) { broadcaster.addUpstream(subscription) }

    /// Attaches `subscriber`.
    @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        guard broadcaster.limit > 0 else { return broadcaster.attach(subscriber, owner: self) }
        broadcaster.replay(to: subscriber, owner: self)
    }
}

extension ReplaySubject: Sendable where Output: Sendable {}
