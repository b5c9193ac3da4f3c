/// The receiving end of a publisher.
///
/// It gets one subscription, then no more values than it has requested, then at most one completion. These calls never
/// overlap, except that a request made inside `receive(subscription:)` may be answered before that call returns.
public protocol Subscriber<Input, Failure>: CustomCombineIdentifierConvertible {
    /// The type of the values.
    associatedtype Input
    /// The type of the error, or `Never`.
    associatedtype Failure: Error

    /// Takes the subscription through which to request values or cancel.
    func receive(subscription: any Subscription)

    /// Takes a value, and returns how many more to add to the demand.
    func receive(_ input: Input) -> Subscribers.Demand

    /// Takes the end of the stream.
    func receive(completion: Subscribers.Completion<Failure>)
}

extension Subscriber where Input == Void {
    /// Takes a signal that carries no data.
    public func receive() -> Subscribers.Demand { receive(()) }
}

/// The namespace of the built-in subscribers and of the types that all subscribers use.
public enum Subscribers {}
