/// Everything that feeds one outlet and stops with it: upstreams, timers, tasks and sockets.
///
/// The lock guards all of its state.
@usableFromInline final class InletSet: @unchecked Sendable {
    private let lock: Lock = Lock()
    @exclusivity(unchecked) private var members: ContiguousArray<Inlet> = []
    @exclusivity(unchecked) private var teardowns: [() -> Void] = []
    @exclusivity(unchecked) private var isClosed: Bool = false

    @usableFromInline init() {}

    @usableFromInline var all: ContiguousArray<Inlet> { lock.withLock { members } }

    /// Returns a new member, which is cancelled already if the set is closed.
    @usableFromInline func add() -> Inlet {
        let inlet: Inlet = Inlet()
        let isAdded: Bool = lock.withLock {
            guard !isClosed else { return false }
            inlet.position = members.count
            members.append(inlet)
            return true
        }
        if !isAdded { inlet.cancel() }
        return inlet
    }

    /// Forgets a closed member, in constant time.
    @usableFromInline func remove(_ inlet: Inlet) {
        lock.withLock {
            guard inlet.position < members.count, members[inlet.position] === inlet else { return }
            let last: Inlet = members.removeLast()
            guard last !== inlet else { return }
            last.position = inlet.position
            members[inlet.position] = last
        }
    }

    /// Calls `teardown` when the set closes, or now if it has.
    @usableFromInline func onClose(_ teardown: @escaping () -> Void) {
        let isAdded: Bool = lock.withLock {
            if !isClosed { teardowns.append(teardown) }
            return !isClosed
        }
        if !isAdded { teardown() }
    }

    @usableFromInline func close() {
        var inlets: ContiguousArray<Inlet> = []
        var actions: [() -> Void] = []
        lock.withLock {
            isClosed = true
            swap(&inlets, &members)
            swap(&actions, &teardowns)
        }
        for inlet in inlets { inlet.cancel() }
        for action in actions { action() }
    }
}
