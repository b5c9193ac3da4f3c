/// What a `StoppingStage` makes of one value.
@usableFromInline enum Step<Output, Failure> {
    case emit(Output)
    /// Drops the value, and asks for another in its place.
    case skip
    /// Cancels the upstream and finishes, after one last value if there is one.
    case finish(last: Output?)
    /// Cancels the upstream and fails.
    case fail(Failure)
}

/// A stage that may end the stream itself, by finishing early or by throwing.
@_eagerMove @usableFromInline struct StoppingStage<Input, Failure: Error, Downstream: Subscriber>: Stage {
    @usableFromInline let inlet: Inlet
    @usableFromInline let downstream: Downstream
    @usableFromInline let step: (Input) throws -> Step<Downstream.Input, Downstream.Failure>

    /// The subscriber's failure is `any Error` if `step` throws, and otherwise the upstream's.
    @inlinable @inline(__always) init(
        _ downstream: Downstream,
        step: @escaping (Input) throws -> Step<Downstream.Input, Downstream.Failure>
    ) {
        self.inlet = Inlet()
        self.downstream = downstream
        self.step = step
    }

    @inlinable @inline(__always) func receive(subscription: any Subscription) {
        if inlet.attach(subscription) { downstream.receive(subscription: inlet as Link) }
    }

    @inlinable func receive(_ input: Input) -> Subscribers.Demand {
        guard inlet.admitsValue() else { return .none }
        do {
            switch try step(input) {
            case .emit(let output): return downstream.receive(output)
            case .skip: return .max(1)
            case .finish(let last):
                if let last { _ = downstream.receive(last) }
                stop(.finished)
            case .fail(let error): stop(.failure(error))
            }
        } catch {
            stop(.failure(error as! Downstream.Failure))
        }
        return .none
    }

    @inlinable func receive(completion: Subscribers.Completion<Failure>) {
        if inlet.finish() { downstream.receive(completion: completion.widened()) }
    }

    @inlinable @inline(never) func stop(_ completion: Subscribers.Completion<Downstream.Failure>) {
        if inlet.close(cancelling: true) { downstream.receive(completion: completion) }
    }
}
