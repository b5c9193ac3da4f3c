/// A stage that folds all values into a state, and gives its subscriber at most one result, once that asks.
@_eagerMove @usableFromInline struct ReducingStage<State, Input, Failure: Error, Downstream: Subscriber>: Stage {
    @usableFromInline let downstream: Downstream
    @usableFromInline let inlet: ReducingInlet<State, Downstream.Input>
    /// Returns true when the result is decided, which cancels the upstream.
    @usableFromInline let step: (inout State, Input) throws -> Bool

    /// The subscriber's failure is `any Error` if `step` throws, and otherwise the upstream's.
    @inlinable @inline(__always) init(
        _ downstream: Downstream, from initial: State,
        step: @escaping (inout State, Input) throws -> Bool,
        result: @escaping (State) -> Downstream.Input?
    ) {
        self.downstream = downstream
        self.inlet = ReducingInlet(initial, result: result)
        self.step = step
    }

    @inlinable @inline(__always) func receive(subscription: any Subscription) {
        guard inlet.attach(subscription) else { return }
        downstream.receive(subscription: inlet as Link)
        inlet.requestEverything()
    }

    @inlinable func receive(_ input: Input) -> Subscribers.Demand {
        guard inlet.admitsValue() else { return .none }
        do {
            if try step(&inlet.state, input) { stop(with: nil, cancelling: true) }
        } catch {
            stop(with: .some(error as! Downstream.Failure), cancelling: true)
        }
        return .none
    }

    @inlinable func receive(completion: Subscribers.Completion<Failure>) {
        stop(with: completion.widened().error, cancelling: false)
    }

    @inlinable @inline(never) func stop(with error: Downstream.Failure?, cancelling: Bool) {
        guard inlet.close(cancelling: cancelling) else { return }
        guard let error else { return inlet.finish(downstream, with: inlet.result(inlet.state)) }
        inlet.complete(downstream, with: .failure(error))
    }
}

/// It holds the state inline, which needs no lock, since a subscriber's calls never overlap.
@usableFromInline final class ReducingInlet<State, Output>: TrailingInlet, @unchecked Sendable {
    @usableFromInline @exclusivity(unchecked) var state: State
    /// It is kept here, since a small stage is cheaper to copy.
    @usableFromInline let result: (State) -> Output?

    @inlinable init(_ state: State, result: @escaping (State) -> Output?) {
        self.state = state
        self.result = result
        super.init(factor: 0)
    }
}

// In each, `step` returns true once the result is decided.
extension Publisher {
    /// Reduces to a result that starts as `initial`.
    @inlinable @inline(__always) func fold<S: Subscriber>(
        for subscriber: S, from initial: S.Input, step: @escaping (inout S.Input, Output) throws -> Bool
    ) {
        subscribe(ReducingStage(subscriber, from: initial, step: step, result: { $0 }))
    }

    /// Reduces to one of the values, or to none.
    @inlinable @inline(__always) func pick<S: Subscriber>(
        for subscriber: S, step: @escaping (inout Output?, Output) throws -> Bool
    ) where S.Input == Output {
        subscribe(ReducingStage(subscriber, from: nil, step: step, result: { $0 }))
    }
}
