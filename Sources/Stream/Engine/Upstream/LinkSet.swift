import Synchronization

/// Everything that stops together: the upstreams, timers, tasks and sockets of one step.
///
/// The lock guards its state.
@usableFromInline class LinkSet: Link, @unchecked Sendable {
    @usableFromInline let lock = Lock()
    @exclusivity(unchecked) private var newest: Link?
    @exclusivity(unchecked) private var older = ShortList<Link>()
    @exclusivity(unchecked) private var hasStopped = false
    @exclusivity(unchecked) private var backlog: Backlog?
    /// The first that was announced. It no longer changes once the set has stopped.
    @usableFromInline @exclusivity(unchecked) final var failure: (any Error)?
    /// The subscriber's mark. It is written once, before the flag is raised.
    @usableFromInline @exclusivity(unchecked) final var receivedMark = QueueMark()
    @usableFromInline let markState = Atomic(false)

    @usableFromInline override init() {}

    @inlinable final var isMarked: Bool { markState.load(ordering: .sequentiallyConsistent) }
    @inlinable final var mark: QueueMark? { isMarked ? receivedMark : nil }

    @usableFromInline override var sources: [any Inspectable] { Array(members) }

    @usableFromInline override final var startsOver: Bool? {
        let answers = members.compactMap(\.startsOver)
        return answers.isEmpty ? nil : !answers.contains(false)
    }

    /// Whether a join downstream may never ask for more, since it waits for another source too.
    final var feedsAJoin: Bool { lock.withLock { backlog }?.leadsToJoin == true }

    /// In the order in which they were added.
    final var members: ContiguousArray<Link> {
        var members = ContiguousArray<Link>()
        lock.withLock {
            older.visit { members.append($0) }
            if let newest { members.append(newest) }
        }
        return members
    }

    /// Returns a new member, which is cancelled already if the set has stopped.
    @usableFromInline final func addInlet(_ rule: Inlet.Rule = .pass, behind backlog: Backlog? = nil) -> Inlet {
        adding(Inlet(rule, behind: backlog))
    }

    /// Cancels `link` when the set stops, or now if it has. It is forgotten some time after it is over.
    @usableFromInline final func add(_ link: Link) {
        lock.lock()
        guard !hasStopped else {
            lock.unlock()
            return link.cancel()
        }
        let previous = exchange(&newest, with: link)
        let dropped = previous.flatMap { $0.isOver ? nil : older.append($0) { $0.isOver } }
        let backlog = backlog
        lock.unlock()
        release((previous, dropped))
        if let backlog { link.heed(backlog) }
        if let mark { link.mark(mark) }
    }

    /// Adds `link`, and returns it.
    @inlinable final func adding<Member: Link>(_ link: Member) -> Member {
        add(link)
        return link
    }

    /// Calls `teardown` when the set stops, or now if it has.
    @usableFromInline final func onClose(_ teardown: @escaping () -> Void) { add(Teardown(teardown)) }

    /// Notes a failure before it waits for its turn, so that a finish which gets the gate first cannot hide it.
    final func announce(_ error: any Error) { lock.withLock { if !hasStopped, failure == nil { failure = error } } }

    /// Cancels the members, in the order in which they were added, and all that come later.
    ///
    /// Returns whether there is a failure: `error`, or one that was announced before.
    @discardableResult @usableFromInline final func stopLinks(failingWith error: (any Error)? = nil) -> Bool {
        lock.lock()
        hasStopped = true
        if let error, failure == nil { failure = error }
        let (links, last, hasFailed) = (older.takeAll(), newest.take(), failure != nil)
        lock.unlock()
        if links.isEmpty {
            last?.cancel()
        } else {
            Cancellation.asOneStep {
                cancelFirst()
                links.visit { $0.cancel() }
                last?.cancel()
            }
        }
        return hasFailed
    }

    /// Cancels a member ahead of its turn, when there are several.
    @usableFromInline func cancelFirst() {}

    @usableFromInline override func cancel() { stopLinks() }

    @usableFromInline override func heed(_ backlog: Backlog) {
        lock.withLock { self.backlog = backlog }
        for link in members { link.heed(backlog) }
    }

    @usableFromInline override func mark(_ mark: QueueMark) {
        lock.lock()
        guard !isMarked else { return lock.unlock() }
        receivedMark = mark
        markState.store(true, ordering: .sequentiallyConsistent)
        let (links, last) = (older, newest)
        lock.unlock()
        links.visit { $0.mark(mark) }
        last?.mark(mark)
    }
}
