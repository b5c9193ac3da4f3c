import Synchronization

/// A count that changes behind a gate, and that any thread may look at without taking a turn.
@usableFromInline struct Tally: ~Copyable, Sendable {
    @usableFromInline let word = Atomic(0)

    @inlinable init() {}

    @inlinable var value: Int { word.load(ordering: .relaxed) }

    @inlinable func add(_ change: Int) { word.store(value &+ change, ordering: .relaxed) }
}
