extension Publisher {
    /// Feeds `subject` until the result is cancelled or released.
    @inlinable public func subscribe<S: Subject<Output, Failure>>(_ subject: S) -> AnyCancellable {
        let inlet = Inlet()
        subscribe(SubjectFeeder(subject, through: inlet))
        return AnyCancellable(watching: inlet as Link)
    }
}

extension AnySubscriber {
    /// Creates a subscriber that feeds `subject`.
    @inlinable public init<S: Subject<Input, Failure>>(_ subject: S) {
        self.init(SubjectFeeder(subject, through: Inlet()))
    }
}

/// Feeds a subject, and hears nothing once its inlet is closed.
@_eagerMove @usableFromInline struct SubjectFeeder<Target: Subject>: Subscriber {
    @usableFromInline let subject: Target
    @usableFromInline let inlet: Inlet

    @inlinable init(_ subject: Target, through inlet: Inlet) {
        self.subject = subject
        self.inlet = inlet
    }

    @inlinable var combineIdentifier: CombineIdentifier { inlet.combineIdentifier }

    @inlinable func receive(subscription: any Subscription) {
        if inlet.attach(subscription) { subject.send(subscription: inlet as Link) }
    }

    @inlinable func receive(_ input: Target.Output) -> Subscribers.Demand {
        if inlet.admitsValue() { subject.send(input) }
        return .none
    }

    @inlinable func receive(completion: Subscribers.Completion<Target.Failure>) {
        if inlet.finish() { subject.send(completion: completion) }
    }
}
