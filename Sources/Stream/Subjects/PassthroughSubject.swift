/// A subject that passes each value to its current subscribers and keeps none.
///
/// Any thread may send. `send` has delivered when it returns, unless it was called inside a delivery of this subject or
/// closes a cycle of subjects across threads; the value is then delivered right after the one under way.
///
/// - Demand: a subscriber with no demand misses the value. An upstream is asked for everything once any subscriber asks.
/// - Completion: later subscribers get it at once, and later sends are ignored.
public final class PassthroughSubject<Output, Failure: Error>: Subject {
    @usableFromInline let broadcaster: Broadcaster<Output, Failure>

    /// Creates a subject with no subscribers.
    @inlinable public init() {
        broadcaster = Broadcaster()
    }

    deinit { broadcaster.cancelUpstreams() }

    /// Publishes `value`.
    @inlinable public func send(_ value: Output) { broadcaster.send(value) }

    /// Ends the stream.
    @inlinable public func send(completion: Subscribers.Completion<Failure>) {
        broadcaster.send(completion: completion)
    }

    /// Takes the subscription of an upstream.
    public func send(subscription: any Subscription) { broadcaster.addUpstream(subscription) }

    /// Attaches `subscriber`.
    @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        broadcaster.attach(subscriber, owner: self)
    }
}

extension PassthroughSubject: Sendable where Output: Sendable {}
