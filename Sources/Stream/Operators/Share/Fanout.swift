import Synchronization

/// One upstream that feeds several subscribers, each through a branch that holds what it has not asked for.
///
/// Unlike a subject, it drops nothing: it queues, and a subclass's `refill` orders only what the branches have room for.
/// It has no subscriber of its own. Its gate is held while a value goes to the branches.
@usableFromInline class Fanout: Station, @unchecked Sendable {
    @usableFromInline let inlet: Inlet
    /// Those of the full branches. A shared source does not keep to the orders, and is held back by these.
    let backlogs: SharedBacklog
    // How many branches stand each way, so that no decision has to visit them all.
    @usableFromInline let openBranches = Atomic(0)
    @usableFromInline let fullBranches = Atomic(0)
    /// Those that have not been cancelled or completed. Unlike the other counts, it waits for no turn.
    let liveBranches = Atomic(0)

    @usableFromInline override init(_ name: StaticString) {
        backlogs = SharedBacklog(name, .work)
        inlet = Inlet(.end, behind: backlogs)
        super.init(name)
        add(inlet)
    }

    // Swift 6.3 crashes in a client that inlines the release of an atomic into a subclass's `deinit`.
    @inline(never) deinit {}

    /// Subscribes to `upstream`. Both closures run inside a turn.
    @inlinable @inline(__always) final func distribute<Upstream: Publisher>(
        _ upstream: Upstream, onValue: @escaping (Upstream.Output) -> Void,
        onCompletion: @escaping (Subscribers.Completion<Upstream.Failure>) -> Void
    ) {
        inlet.send(QueueMark())
        // The inlet keeps the first order until the subscription comes.
        wake()
        connect(upstream, through: inlet) { value in
            self.withTurn {
                self.inlet.noteUse()
                onValue(value)
                if self.inlet.credit <= 0 { self.needsDrain = true }
            }
            return .none
        } onCompletion: { completion in
            self.update { onCompletion(completion) }
        }
    }

    /// Whether a full branch has stopped a source that can wait.
    @usableFromInline final var isHoldingSourceBack: Bool {
        fullBranches.load(ordering: .relaxed) > 0 && (inlet.sourceKind >= .free || backlogs.isHolding)
    }

    /// Counts `branch` until it stops.
    @usableFromInline final func watchOver(_ branch: Junction) {
        liveBranches.add(1, ordering: .relaxed)
        branch.onClose {
            if self.liveBranches.subtract(1, ordering: .acquiringAndReleasing).newValue == 0 {
                self.lastBranchDidStop()
            }
        }
    }

    /// Cancels the upstream inside the last branch's cancel, since a `retry` may subscribe again as soon as that returns.
    @usableFromInline func lastBranchDidStop() { inlet.cancel() }

    /// Hears of each change in a branch's standing, on any thread.
    @usableFromInline func recount(from old: Standing, to new: Standing) {
        openBranches.add((new.isOpen ? 1 : 0) - (old.isOpen ? 1 : 0), ordering: .relaxed)
        fullBranches.add((new.isFull ? 1 : 0) - (old.isFull ? 1 : 0), ordering: .relaxed)
    }
}

/// What a fan-out needs to know of one branch.
@usableFromInline struct Standing: Equatable {
    var isOpen = false
    /// It must not be given more.
    @usableFromInline var isFull = false
    /// How many values its subscriber has asked for, up to a window. It is zero unless the branch is watched.
    var appetite = 0

    @usableFromInline init() {}
}

/// One subscriber's outlet in a fan-out. The gate guards the variables.
@_fixed_layout @usableFromInline class Branch<Output, Failure: Error>: Outlet<Output, Failure>, @unchecked Sendable {
    @usableFromInline let fanout: Fanout
    /// How many unrequested values make it full. Without one, it holds none unless its subscriber queues.
    @usableFromInline let capacity: Int?
    /// Whether the fan-out wants to hear when the subscriber asks for a value.
    @usableFromInline let isWatched: Atomic<Bool>
    /// Tells the fan-out that the standing has changed.
    @usableFromInline @exclusivity(unchecked) final var report: Job?
    @usableFromInline @exclusivity(unchecked) final var standing = Standing()
    /// Counts the values that have come since it was last not full.
    @usableFromInline let surplus: Backlog
    /// The place of `surplus` among the fan-out's backlogs.
    @usableFromInline @exclusivity(unchecked) final var listing: Link?

    @inlinable init(of fanout: Fanout, for receiver: Receiver<Output, Failure>?, capacity: Int?, report: Job? = nil) {
        self.fanout = fanout
        self.capacity = capacity
        self.report = report ?? Job { fanout.wake() }
        isWatched = Atomic(capacity == nil)
        surplus = Backlog(fanout.name, .work)
        super.init(fanout.name, receiver: receiver, role: capacity == nil ? .relay : .group)
        fanout.watchOver(self)
    }

    /// The other branches need their values too, so no step behind this one should hold back for the source's sake.
    ///
    /// A group's values wait for its next subscriber, which makes taking one work.
    @usableFromInline override final var sourceKind: SourceKind {
        capacity == nil ? min(.free, fanout.sourceKind) : .work
    }
    @usableFromInline override final var sources: [any Inspectable] { [fanout] + super.sources }
    override final var concern: Backlog.Concern? {
        // The branch that publishes groups waits only for a scheduler, and at once: a group would fill up on its way
        // there. It never waits for work, since that on one group may need all the others.
        capacity == .max
            ? .shared(tolerance: 1, lastArrival: .max, depth: 0)
            : .shared(tolerance: Subscribers.Demand.window, lastArrival: 0, depth: 0)
    }

    /// Publishes `value`, now or later.
    @inlinable @inline(__always) final func offer(_ value: Output) {
        withTurn {
            emit(value)
            if !demand.isUnlimited || isBraked { recount() }
            if standing.isFull { noteSurplus() }
        }
    }

    @usableFromInline final func noteSurplus() {
        surplus.add()
        surplus.noteProgress()
        guard listing == nil, let consumer = brake?.backlog else { return }
        surplus.heed(consumer)
        listing = fanout.backlogs.follow(surplus)
    }

    /// Has the fan-out told once the subscriber asks for a value. Returns whether it has already.
    @usableFromInline final func watch() -> Bool {
        if !isWatched.exchange(true, ordering: .sequentiallyConsistent) { wake() }
        return demand.count > 0
    }

    /// Keeps the fan-out's counts in step, and returns whether they have changed. Call it inside a turn.
    @discardableResult @usableFromInline final func recount() -> Bool {
        var now = Standing()
        if !isClosed {
            now.isOpen = true
            now.isFull = isFull || isBraked
            if isWatched.load(ordering: .sequentiallyConsistent) {
                now.appetite = min(demand.count, Subscribers.Demand.window)
            }
        }
        if !now.isFull, let listing = listing.take() {
            listing.cancel()
            surplus.add(-surplus.size)
            afterTurn(fanout.backlogs)
        }
        let before = exchange(&standing, with: now)
        if before != now { fanout.recount(from: before, to: now) }
        return before != now
    }

    @usableFromInline final var isBraked: Bool { brake?.isOn == true }

    private var isFull: Bool {
        // A group with no subscriber must not stop the source, whose end may be what brings one.
        if let capacity { return hasBegunOpening && demand.balance <= -capacity }
        guard let mark else { return demand.count == 0 }
        return mark.keeper != .newest && demand.balance <= -Subscribers.Demand.window
    }

    @usableFromInline override final func didRequest(_ added: Subscribers.Demand) { wake() }

    @usableFromInline override final func mark(_ mark: QueueMark) {
        super.mark(mark)
        wake()
    }

    @usableFromInline override final func refill() {
        if recount(), let report { wake(Errand(report.body)) }
    }

    @usableFromInline override func discardState() {
        recount()
        if let report = report.take() { wake(Errand { Cancellation.afterThisStep(report) }) }
    }
}

/// The branches that get the same values, and the completion that a late one gets at once.
@_fixed_layout @usableFromInline final class BranchList<Output, Failure: Error>: @unchecked Sendable {
    @usableFromInline typealias Member = Branch<Output, Failure>

    /// Guards the variables. A closed branch has let go of its subscriber, so it may be dropped under the lock.
    @usableFromInline let lock = Lock()
    @usableFromInline @exclusivity(unchecked) var branches = ContiguousArray<Member>()
    @usableFromInline @exclusivity(unchecked) var completion: Subscribers.Completion<Failure>?

    @inlinable init() {}

    /// Adds `branch`, unless there is a completion for it. Call it under the lock.
    @inlinable func add(_ branch: Member) -> Subscribers.Completion<Failure>? {
        if completion == nil { _ = branches.append(branch) { $0.isClosed } }
        return completion
    }

    @inlinable @inline(__always) func offer(_ value: Output) {
        var hasClosed = false
        for branch in lock.withLock({ branches }) {
            if branch.isClosed { hasClosed = true } else { branch.offer(value) }
        }
        if hasClosed { lock.withLock { branches.removeAll { $0.isClosed } } }
    }

    @inlinable func complete(with completion: Subscribers.Completion<Failure>) {
        let branches = lock.withLock {
            self.completion = completion
            return exchange(&self.branches, with: [])
        }
        for branch in branches { branch.send(completion: completion, isPatient: true) }
    }

    /// Finishes if every branch has closed. It forgets those that it passes, so it takes constant time on average.
    @inlinable func finishIfDeserted() -> Bool {
        lock.withLock {
            while branches.last?.isClosed == true { branches.removeLast() }
            if branches.isEmpty, completion == nil { completion = .finished }
            return branches.isEmpty
        }
    }
}
