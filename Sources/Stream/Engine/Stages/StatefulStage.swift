/// A stage that remembers something between values, and makes at most one value of each.
///
/// It hears nothing after the completion. Its state needs no lock, since a subscriber's calls never overlap.
@_eagerMove @usableFromInline struct StatefulStage<State, Input, Downstream: Subscriber>: Stage {
    @usableFromInline typealias Failure = Downstream.Failure

    @usableFromInline let downstream: Downstream
    @usableFromInline let memory: Cell<(state: State, isOver: Bool)>
    /// Nil drops the value, and asks for another in its place.
    @usableFromInline let step: (inout State, Input) -> Downstream.Input?

    @inlinable @inline(__always)
    init(_ downstream: Downstream, from state: State, step: @escaping (inout State, Input) -> Downstream.Input?) {
        self.downstream = downstream
        self.memory = Cell((state, false))
        self.step = step
    }

    @inlinable func receive(_ input: Input) -> Subscribers.Demand {
        guard !memory.value.isOver else { return .none }
        guard let output = step(&memory.value.state, input) else { return .max(1) }
        return downstream.receive(output)
    }

    @inlinable func receive(completion: Subscribers.Completion<Failure>) {
        if !exchange(&memory.value.isOver, with: true) { downstream.receive(completion: completion) }
    }
}
