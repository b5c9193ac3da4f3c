extension Publisher {
    /// Feeds `subject` until the result is cancelled or released.
    public func subscribe<S: Subject<Output, Failure>>(_ subject: S) -> AnyCancellable {
        let inlet: Inlet = Inlet()
        subscribe(InletSubscriber(inlet, feeding: subject))
        return AnyCancellable(inlet)
    }
}

extension AnySubscriber {
    /// Creates a subscriber that feeds `subject`.
    public init<S: Subject<Input, Failure>>(_ subject: S) {
        self.init(InletSubscriber(Inlet(), feeding: subject))
    }
}

extension InletSubscriber {
    init<S: Subject<Input, Failure>>(_ inlet: Inlet, feeding subject: S) {
        self.init(inlet) {
            subject.send(subscription: inlet)
        } onValue: { value in
            subject.send(value)
            return .none
        } onCompletion: {
            subject.send(completion: $0)
        }
    }
}
