/// A stage that folds all values into a state, and gives its subscriber at most one result, once that asks.
@usableFromInline struct ReducingStage<State, Input, Failure: Error, Downstream: Subscriber>: Stage {
    @usableFromInline let downstream: Downstream
    @usableFromInline let inlet: ReducingInlet<State>
    /// Widens the upstream's failure to what `step` throws.
    @usableFromInline let convert: (Failure) -> Downstream.Failure
    /// Returns true when the result is decided, which cancels the upstream.
    @usableFromInline let step: (inout State, Input) throws(Downstream.Failure) -> Bool
    @usableFromInline let result: (State) -> Downstream.Input?

    @inlinable @inline(__always) init(
        _ downstream: Downstream, from initial: State, convert: @escaping (Failure) -> Downstream.Failure,
        step: @escaping (inout State, Input) throws(Downstream.Failure) -> Bool,
        result: @escaping (State) -> Downstream.Input?
    ) {
        self.downstream = downstream
        self.inlet = ReducingInlet(initial)
        self.convert = convert
        self.step = step
        self.result = result
    }

    @inlinable @inline(__always) init(
        _ downstream: Downstream, from initial: State, step: @escaping (inout State, Input) -> Bool,
        result: @escaping (State) -> Downstream.Input?
    ) where Failure == Downstream.Failure {
        self.init(
            downstream, from: initial, convert: { $0 }, step: { state, input throws(Failure) in step(&state, input) },
            result: result)
    }

    @inlinable @inline(__always) func receive(subscription: any Subscription) {
        guard inlet.attach(subscription) else { return }
        downstream.receive(subscription: inlet as Link)
        inlet.requestEverything()
    }

    @inlinable func receive(_ input: Input) -> Subscribers.Demand {
        guard inlet.admitsValue() else { return .none }
        do throws(Downstream.Failure) {
            if try step(&inlet.state, input) { stop(with: nil, cancelling: true) }
        } catch {
            stop(with: error, cancelling: true)
        }
        return .none
    }

    @inlinable func receive(completion: Subscribers.Completion<Failure>) {
        stop(with: completion.error.map(convert), cancelling: false)
    }

    @inlinable @inline(never) func stop(with error: Downstream.Failure?, cancelling: Bool) {
        guard inlet.close(cancelling: cancelling) else { return }
        guard let error else { return inlet.finish(downstream, with: result(inlet.state)) }
        inlet.complete(downstream, with: .failure(error))
    }
}

/// It holds the state inline, which needs no lock, since a subscriber's calls never overlap.
@usableFromInline final class ReducingInlet<State>: TrailingInlet, @unchecked Sendable {
    @usableFromInline @exclusivity(unchecked) var state: State

    @inlinable init(_ state: State) {
        self.state = state
        super.init(factor: 0)
    }
}

// In each, `step` returns true once the result is decided.
extension Publisher {
    /// Reduces to a result that starts as `initial`.
    @inlinable @inline(__always)
    func fold<S: Subscriber>(for subscriber: S, from initial: S.Input, step: @escaping (inout S.Input, Output) -> Bool)
    where S.Failure == Failure {
        subscribe(ReducingStage(subscriber, from: initial, step: step, result: { $0 }))
    }

    @inlinable @inline(__always) func tryFold<S: Subscriber>(
        for subscriber: S, from initial: S.Input, step: @escaping (inout S.Input, Output) throws -> Bool
    ) where S.Failure == any Error {
        subscribe(ReducingStage(subscriber, from: initial, convert: { $0 }, step: step, result: { $0 }))
    }

    /// Reduces to one of the values, or to none.
    @inlinable @inline(__always)
    func pick<S: Subscriber<Output, Failure>>(for subscriber: S, step: @escaping (inout Output?, Output) -> Bool) {
        subscribe(ReducingStage(subscriber, from: nil, step: step, result: { $0 }))
    }

    @inlinable @inline(__always) func tryPick<S: Subscriber<Output, any Error>>(
        for subscriber: S, step: @escaping (inout Output?, Output) throws -> Bool
    ) {
        subscribe(ReducingStage(subscriber, from: nil, convert: { $0 }, step: step, result: { $0 }))
    }
}
