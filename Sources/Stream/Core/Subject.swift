/// A publisher that imperative code sends values into.
public protocol Subject<Output, Failure>: AnyObject, Publisher {
    /// Publishes `value`.
    func send(_ value: Output)

    /// Ends the stream.
    func send(completion: Subscribers.Completion<Failure>)

    /// Takes the subscription of an upstream that feeds the subject.
    func send(subscription: any Subscription)
}

extension Subject where Output == Void {
    /// Publishes a signal that carries no data.
    @inlinable public func send() { send(()) }
}
