/// A subject that holds one value, and gives it to each new subscriber.
///
/// Any thread may send or read. A read never waits for a delivery, but `value += 1` is two steps, not one.
///
/// - Demand: a subscriber with no demand skips stale values, and gets the newest when it asks. An upstream is asked for
///   everything.
/// - Completion: a finish follows the newest value; a failure does not wait. Later subscribers get only the completion.
public final class CurrentValueSubject<Output, Failure: Error>: Subject {
    @usableFromInline let broadcaster: Broadcaster<Output, Failure>

    /// Creates a subject that holds `value`.
    public init(_ value: Output) {
        broadcaster = Broadcaster(historyLimit: 1, initial: .some(value))
        broadcaster.upstreams.start()
    }

    /// The newest value. Setting it publishes it; after the completion, setting only stores it.
    @inlinable public var value: Output {
        get { broadcaster.newest }
        set {
            broadcaster.send(newValue)
            release(broadcaster.lock.withLock { broadcaster.completion == nil ? nil : broadcaster.remember(newValue) })
        }
    }

    /// Stores and publishes `value`. After the completion it does neither.
    @inlinable public func send(_ value: Output) { broadcaster.send(value) }

    /// Ends the stream.
    public func send(completion: Subscribers.Completion<Failure>) { broadcaster.send(completion: completion) }

    /// Takes the subscription of an upstream.
    public func send(subscription: any Subscription) { broadcaster.upstreams.add(subscription) }

    /// Attaches `subscriber`.
    @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        broadcaster.attachWithHistory(subscriber, replaysAfterCompletion: false)
    }
}

extension CurrentValueSubject: Sendable where Output: Sendable {}

extension Broadcaster {
    /// The newest value of a broadcaster that was made with an initial one.
    @inlinable var newest: Output { lock.withLock { history.last.unsafelyUnwrapped } }
}
