/// A subscriber whose type is hidden.
public struct AnySubscriber<Input, Failure: Error>: Subscriber, CustomStringConvertible {
    @usableFromInline let receiver: Receiver<Input, Failure>

    /// Wraps `subscriber`.
    @inlinable public init<S: Subscriber<Input, Failure>>(_ subscriber: S) {
        receiver = .wrapping(subscriber)
    }

    /// Creates a subscriber from closures, which run on the sending thread. It requests nothing unless they do.
    @inlinable public init(
        receiveSubscription: ((any Subscription) -> Void)? = nil,
        receiveValue: ((Input) -> Subscribers.Demand)? = nil,
        receiveCompletion: ((Subscribers.Completion<Failure>) -> Void)? = nil
    ) {
        self.init(
            ClosureSubscriber(
                onSubscription: receiveSubscription, onValue: receiveValue, onCompletion: receiveCompletion))
    }

    /// The identity of the wrapped subscriber.
    public var combineIdentifier: CombineIdentifier { receiver.combineIdentifier }

    /// The name of the type.
    public var description: String { "AnySubscriber" }

    /// Passes the subscription on.
    @inlinable public func receive(subscription: any Subscription) { receiver.pass(subscription: subscription) }

    /// Passes the value on.
    @inlinable public func receive(_ input: Input) -> Subscribers.Demand { receiver.pass(input) }

    /// Passes the completion on.
    @inlinable public func receive(completion: Subscribers.Completion<Failure>) {
        receiver.pass(completion: completion)
    }
}

@usableFromInline struct ClosureSubscriber<Input, Failure: Error>: Subscriber {
    @usableFromInline let combineIdentifier = CombineIdentifier()
    @usableFromInline let onSubscription: ((any Subscription) -> Void)?
    @usableFromInline let onValue: ((Input) -> Subscribers.Demand)?
    @usableFromInline let onCompletion: ((Subscribers.Completion<Failure>) -> Void)?

    @inlinable init(
        onSubscription: ((any Subscription) -> Void)?, onValue: ((Input) -> Subscribers.Demand)?,
        onCompletion: ((Subscribers.Completion<Failure>) -> Void)?
    ) {
        self.onSubscription = onSubscription
        self.onValue = onValue
        self.onCompletion = onCompletion
    }

    @inlinable func receive(subscription: any Subscription) { onSubscription?(subscription) }
    @inlinable func receive(_ input: Input) -> Subscribers.Demand { onValue?(input) ?? .none }
    @inlinable func receive(completion: Subscribers.Completion<Failure>) { onCompletion?(completion) }
}
