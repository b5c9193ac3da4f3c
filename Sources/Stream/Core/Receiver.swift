/// A subscriber whose type is hidden, in one object.
///
/// Its calls go through closures because those are specialized where the subscriber's type is known, which overridden
/// methods are not. They capture nothing, so they need no allocation.
@usableFromInline class Receiver<Input, Failure: Error> {
    @usableFromInline let onSubscription: (Receiver, any Subscription) -> Void
    @usableFromInline let onValue: (Receiver, Input) -> Subscribers.Demand
    @usableFromInline let onCompletion: (Receiver, Subscribers.Completion<Failure>) -> Void

    @inlinable @inline(__always) init<S: Subscriber<Input, Failure>>(for type: S.Type) {
        onSubscription = { unsafeDowncast($0, to: Wrapper<S>.self).subscriber.receive(subscription: $1) }
        onValue = { unsafeDowncast($0, to: Wrapper<S>.self).subscriber.receive($1) }
        onCompletion = { unsafeDowncast($0, to: Wrapper<S>.self).subscriber.receive(completion: $1) }
    }

    @inlinable @inline(__always) static func wrapping<S: Subscriber<Input, Failure>>(_ subscriber: S) -> Receiver {
        S.self == AnySubscriber<Input, Failure>.self
            ? unsafeBitCast(subscriber, to: AnySubscriber<Input, Failure>.self).receiver : Wrapper(subscriber)
    }

    @usableFromInline var combineIdentifier: CombineIdentifier { CombineIdentifier(self) }

    @inlinable @inline(__always) final func receive(subscription: any Subscription) {
        onSubscription(self, subscription)
    }

    @inlinable @inline(__always) final func receive(_ input: Input) -> Subscribers.Demand { onValue(self, input) }

    @inlinable @inline(__always) final func receive(completion: Subscribers.Completion<Failure>) {
        onCompletion(self, completion)
    }
}

@usableFromInline final class Wrapper<Wrapped: Subscriber>: Receiver<Wrapped.Input, Wrapped.Failure> {
    @usableFromInline let subscriber: Wrapped

    @inlinable @inline(__always) init(_ subscriber: Wrapped) {
        self.subscriber = subscriber
        super.init(for: Wrapped.self)
    }

    @usableFromInline override var combineIdentifier: CombineIdentifier { subscriber.combineIdentifier }
}

extension Subscriber {
    /// The subscriber as `type`, if it is one or has been erased from one.
    @inlinable @inline(__always) func revealed<S: Subscriber<Input, Failure>>(as type: S.Type) -> S? {
        if Self.self == S.self { return unsafeBitCast(self, to: S.self) }
        guard Self.self == AnySubscriber<Input, Failure>.self else { return nil }
        let receiver = unsafeBitCast(self, to: AnySubscriber<Input, Failure>.self).receiver
        return Swift.type(of: receiver) == Wrapper<S>.self
            ? unsafeDowncast(receiver, to: Wrapper<S>.self).subscriber : nil
    }
}
