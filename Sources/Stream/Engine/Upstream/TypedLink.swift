import Synchronization

/// The base of a generic link. It cancels through a closure, which is specialized where an overridden method is not.
@usableFromInline class TypedLink: Link, @unchecked Sendable {
    private let stop: (TypedLink) -> Void
    private let isCancelled = Atomic(false)

    @usableFromInline init(stop: @escaping (TypedLink) -> Void) {
        self.stop = stop
    }

    @usableFromInline override final var isOver: Bool { isCancelled.load(ordering: .sequentiallyConsistent) }

    @usableFromInline override final func cancel() {
        if !isCancelled.exchange(true, ordering: .sequentiallyConsistent) { stop(self) }
    }
}
