import Synchronization

/// Everything that stops together: the upstreams, timers, tasks and sockets of one step.
///
/// The lock guards its state.
@usableFromInline class LinkSet: Link, @unchecked Sendable {
    @usableFromInline let lock = Lock()
    /// Most sets have one member, which needs no array.
    @exclusivity(unchecked) private var newest: Link?
    @exclusivity(unchecked) private var older: ContiguousArray<Link>?
    @exclusivity(unchecked) private var hasStopped = false
    /// Whether the subscriber has sent the mark. It changes under the lock.
    @usableFromInline let markState = Atomic(false)

    @usableFromInline override init() {}

    @inlinable final var isMarked: Bool { markState.load(ordering: .relaxed) }

    /// In the order in which they were added.
    final var members: ContiguousArray<Link> { lock.withLock { (older ?? []) + (newest.map { [$0] } ?? []) } }

    /// Returns a new member, which is cancelled already if the set has stopped.
    ///
    /// An inner publisher that ends before the next one comes leaves its inlet to that one, so it never enters the array.
    @usableFromInline final func addInlet(_ rule: MarkRule = .pass) -> Inlet {
        lock.lock()
        if isKnownUniquelyReferenced(&newest), let spare = newest, type(of: spare) == Inlet.self {
            let inlet = unsafeDowncast(spare, to: Inlet.self)
            if inlet.isClosed {
                inlet.reopen(rule == .pass && isMarked ? .send : rule)
                lock.unlock()
                return inlet
            }
        }
        lock.unlock()
        let inlet = Inlet(rule)
        add(inlet)
        return inlet
    }

    /// Cancels `link` when the set stops, or now if it has. It is forgotten some time after it is over.
    @usableFromInline final func add(_ link: Link) {
        var dropped: ContiguousArray<Link>?
        lock.lock()
        let isLate = hasStopped
        let previous = isLate ? nil : exchange(&newest, with: link)
        if let previous, !previous.isOver {
            var links = older.take() ?? []
            dropped = links.append(previous) { $0.isOver }
            older = links
        }
        lock.unlock()
        release(previous)
        release(dropped)
        if isLate { link.cancel() } else if isMarked { link.mark() }
    }

    /// Calls `teardown` when the set stops, or now if it has.
    @usableFromInline final func onClose(_ teardown: @escaping () -> Void) { add(Teardown(teardown)) }

    /// Cancels the members, in the order in which they were added, and all that come later.
    @usableFromInline final func stopLinks() {
        lock.lock()
        hasStopped = true
        let (links, last) = (older.take(), newest.take())
        lock.unlock()
        if let links { for link in links { link.cancel() } }
        last?.cancel()
    }

    @usableFromInline override func cancel() { stopLinks() }

    @usableFromInline override func mark() {
        guard !lock.withLock({ markState.exchange(true, ordering: .relaxed) }) else { return }
        for link in members { link.mark() }
    }
}
