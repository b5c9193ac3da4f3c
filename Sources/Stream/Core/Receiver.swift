/// A subscriber whose type is hidden, in one object.
///
/// Its calls go through closures because those are specialized where the subscriber's type is known, which overridden
/// methods are not. They capture nothing, so they need no allocation.
@usableFromInline class Receiver<Input, Failure: Error> {
    @usableFromInline let passSubscription: (Receiver, any Subscription) -> Void
    @usableFromInline let passValue: (Receiver, Input) -> Subscribers.Demand
    @usableFromInline let passCompletion: (Receiver, Subscribers.Completion<Failure>) -> Void

    /// `type` is the subclass that is being made.
    @inlinable @inline(__always) init<Own: AnyObject & Subscriber<Input, Failure>>(as type: Own.Type) {
        passSubscription = { unsafeDowncast($0, to: Own.self).receive(subscription: $1) }
        passValue = { unsafeDowncast($0, to: Own.self).receive($1) }
        passCompletion = { unsafeDowncast($0, to: Own.self).receive(completion: $1) }
    }

    /// A sink and an erased subscriber need no wrapper.
    @inlinable @inline(__always) static func wrapping<S: Subscriber<Input, Failure>>(_ subscriber: S) -> Receiver {
        if S.self == AnySubscriber<Input, Failure>.self {
            return unsafeBitCast(subscriber, to: AnySubscriber<Input, Failure>.self).receiver
        }
        // The size spares most structs the cast, which is slow where this is not specialized.
        let mayBeObject = MemoryLayout<S>.size == MemoryLayout<AnyObject>.size
        return (mayBeObject ? subscriber as? Receiver : nil) ?? Wrapper(subscriber)
    }

    @usableFromInline var combineIdentifier: CombineIdentifier { CombineIdentifier(self) }

    @inlinable @inline(__always) final func pass(subscription: any Subscription) {
        passSubscription(self, subscription)
    }

    @inlinable @inline(__always) final func pass(_ input: Input) -> Subscribers.Demand { passValue(self, input) }

    @inlinable @inline(__always) final func pass(completion: Subscribers.Completion<Failure>) {
        passCompletion(self, completion)
    }
}

@usableFromInline final class Wrapper<Wrapped: Subscriber>: Receiver<Wrapped.Input, Wrapped.Failure>, Subscriber {
    @usableFromInline let subscriber: Wrapped

    @inlinable @inline(__always) init(_ subscriber: Wrapped) {
        self.subscriber = subscriber
        super.init(as: Wrapper.self)
    }

    @usableFromInline override var combineIdentifier: CombineIdentifier { subscriber.combineIdentifier }

    @inlinable @inline(__always) func receive(subscription: any Subscription) {
        subscriber.receive(subscription: subscription)
    }

    @inlinable @inline(__always) func receive(_ input: Wrapped.Input) -> Subscribers.Demand {
        subscriber.receive(input)
    }

    @inlinable @inline(__always) func receive(completion: Subscribers.Completion<Wrapped.Failure>) {
        subscriber.receive(completion: completion)
    }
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
