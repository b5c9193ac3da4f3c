/// A stage that remembers something between values, and makes at most one value of each.
///
/// It hears nothing after the completion. Its state needs no lock, since a subscriber's calls never overlap.
@usableFromInline struct StatefulStage<State, Input, Downstream: Subscriber>: Stage {
    @usableFromInline typealias Failure = Downstream.Failure

    @usableFromInline final class Memory {
        @usableFromInline @exclusivity(unchecked) var state: State
        @usableFromInline @exclusivity(unchecked) var isOver: Bool

        @inlinable init(_ state: State) {
            self.state = state
            isOver = false
        }
    }

    @usableFromInline let downstream: Downstream
    @usableFromInline let memory: Memory
    /// Nil drops the value, and asks for another in its place.
    @usableFromInline let step: (inout State, Input) -> Downstream.Input?

    @inlinable @inline(__always)
    init(_ downstream: Downstream, from state: State, step: @escaping (inout State, Input) -> Downstream.Input?) {
        self.downstream = downstream
        self.memory = Memory(state)
        self.step = step
    }

    @inlinable func receive(_ input: Input) -> Subscribers.Demand {
        guard !memory.isOver else { return .none }
        guard let output = step(&memory.state, input) else { return .max(1) }
        return downstream.receive(output)
    }

    @inlinable func receive(completion: Subscribers.Completion<Failure>) {
        if !exchange(&memory.isOver, with: true) { downstream.receive(completion: completion) }
    }
}
