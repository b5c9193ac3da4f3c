/// A subscriber whose type is hidden.
public struct AnySubscriber<Input, Failure: Error>: Subscriber, CustomStringConvertible {
    /// The identity of the wrapped subscriber.
    public let combineIdentifier: CombineIdentifier
    @usableFromInline let onSubscription: (any Subscription) -> Void
    @usableFromInline let onValue: (Input) -> Subscribers.Demand
    @usableFromInline let onCompletion: (Subscribers.Completion<Failure>) -> Void

    /// Wraps `subscriber`.
    @inlinable public init<S: Subscriber<Input, Failure>>(_ subscriber: S) {
        if S.self == Self.self {
            self = unsafeBitCast(subscriber, to: Self.self)
            return
        }
        combineIdentifier = subscriber.combineIdentifier
        onSubscription = { subscriber.receive(subscription: $0) }
        onValue = { subscriber.receive($0) }
        onCompletion = { subscriber.receive(completion: $0) }
    }

    /// Creates a subscriber from closures, which run on the sending thread. It requests nothing unless they do.
    @inlinable public init(
        receiveSubscription: ((any Subscription) -> Void)? = nil,
        receiveValue: ((Input) -> Subscribers.Demand)? = nil,
        receiveCompletion: ((Subscribers.Completion<Failure>) -> Void)? = nil
    ) {
        combineIdentifier = CombineIdentifier()
        onSubscription = receiveSubscription ?? { _ in }
        onValue = receiveValue ?? { _ in .none }
        onCompletion = receiveCompletion ?? { _ in }
    }

    /// The name of the type.
    public var description: String { "AnySubscriber" }

    /// Passes the subscription on.
    @inlinable public func receive(subscription: any Subscription) { onSubscription(subscription) }

    /// Passes the value on.
    @inlinable public func receive(_ input: Input) -> Subscribers.Demand { onValue(input) }

    /// Passes the completion on.
    @inlinable public func receive(completion: Subscribers.Completion<Failure>) { onCompletion(completion) }
}
