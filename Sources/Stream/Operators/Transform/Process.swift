extension Publisher {
    /// Makes an operator from a state and two closures, each of which returns the values to publish.
    ///
    ///     // Publishes running groups that add up to at least 10.
    ///     numbers.process(from: [Int]()) { held, number in
    ///         held.append(number)
    ///         return held.reduce(0, +) < 10 ? [] : [exchange(&held, with: [])]
    ///     } onFinish: { held in
    ///         held.isEmpty ? [] : [held]
    ///     }
    ///
    /// Each subscriber has a state of its own, and the closures never run at the same time.
    ///
    /// - Demand: the upstream is asked for as many values as are wanted, and again until that demand is met. What a closure
    ///   returns beyond the demand waits for a request.
    /// - Completion: follows the waiting values. `onFinish` runs for a finish only.
    @_disfavoredOverload @preconcurrency @inlinable public func process<State, Value>(
        from initial: State, _ step: @escaping @Sendable (inout State, Output) -> [Value],
        onFinish: @escaping @Sendable (State) -> [Value] = { _ in [] }
    ) -> AnyPublisher<Value, Failure> {
        AnyPublisher(attach: { subscriber in
            let outlet = PacedOutlet("process", receiver: subscriber.receiver)
            let state = Cell(initial)
            outlet.connect(self, through: outlet.inlet) { input in
                let values = step(&state.value, input)
                return outlet.use { for value in values { outlet.emit(value) } }
            } onCompletion: { completion in
                let values = completion.error == nil ? onFinish(state.value) : []
                outlet.withTurn {
                    for value in values { outlet.emit(value) }
                    outlet.end(completion, isPatient: true)
                }
            }
        })
    }

    /// Publishes the newest `count` values at each value, once there are that many.
    ///
    ///     (1...4).publisher.windows(ofCount: 3)    // [1, 2, 3], [2, 3, 4]
    ///
    /// - Demand: passed on, plus what it takes to fill the first window.
    /// - Completion: passed on. An upstream with fewer than `count` values makes no window.
    @_disfavoredOverload @inlinable public func windows(ofCount count: Int) -> AnyPublisher<[Output], Failure> {
        require(count > 0, "windows needs a count above zero, not \(count)")
        return process(from: [Output]()) { window, value in
            if window.count == count { window.removeFirst() }
            window.append(value)
            return window.count == count ? [window] : []
        }
    }
}
