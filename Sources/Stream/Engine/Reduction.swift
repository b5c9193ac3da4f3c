extension Publisher {
    /// Folds all values into a state, and gives `subscriber` at most one result, once it asks.
    ///
    /// `step` returns true when the result is decided, which cancels the upstream. `convert` widens the upstream's
    /// failure to what `step` throws.
    private func fold<State, S: Subscriber>(
        for subscriber: S, from initial: State, convert: @escaping (Failure) -> S.Failure,
        step: @escaping (inout State, Output) throws(S.Failure) -> Bool, result: @escaping (State) -> S.Input?
    ) {
        let outlet: Outlet<S.Input, S.Failure> = Outlet(subscriber)
        let state: Cell<State> = Cell(initial)
        outlet.open(consuming: self) { value in
            do throws(S.Failure) {
                if try step(&state.value, value) { outlet.finish(with: result(state.value)) }
            } catch {
                outlet.send(completion: .failure(error))
            }
        } onCompletion: { completion in
            guard let error: Failure = completion.error else { return outlet.finish(with: result(state.value)) }
            outlet.send(completion: .failure(convert(error)))
        }
    }

    /// Reduces to a result that starts as `initial`. `step` returns true once it is decided.
    func fold<S: Subscriber>(for subscriber: S, from initial: S.Input, step: @escaping (inout S.Input, Output) -> Bool)
    where S.Failure == Failure {
        fold(
            for: subscriber, from: initial, convert: { $0 },
            step: { state, value throws(Failure) in step(&state, value) }, result: { $0 })
    }

    func tryFold<S: Subscriber>(
        for subscriber: S, from initial: S.Input, step: @escaping (inout S.Input, Output) throws -> Bool
    )
    where S.Failure == any Error {
        fold(for: subscriber, from: initial, convert: { $0 }, step: step, result: { $0 })
    }

    /// Reduces to one of the values, or to none. `step` returns true once it is decided.
    func pick<S: Subscriber<Output, Failure>>(for subscriber: S, step: @escaping (inout Output?, Output) -> Bool) {
        fold(
            for: subscriber, from: nil, convert: { $0 }, step: { state, value throws(Failure) in step(&state, value) },
            result: { $0 })
    }

    func tryPick<S: Subscriber<Output, any Error>>(
        for subscriber: S, step: @escaping (inout Output?, Output) throws -> Bool
    ) {
        fold(for: subscriber, from: nil, convert: { $0 }, step: step, result: { $0 })
    }
}
