import Synchronization

/// The branch of a group's first subscriber. It holds the values until that comes, and keeps those that it never got.
@_fixed_layout @usableFromInline
final class FirstBranch<Output, Failure: Error>: Branch<Output, Failure>, @unchecked Sendable {
    /// The gate guards it.
    @usableFromInline @exclusivity(unchecked) var undelivered = RingBuffer<Output>()

    @usableFromInline override var status: Status {
        guard !isClosed else { return Status() }
        let isFull = hasBegunOpening && demand.balance <= -(capacity ?? .max)
        let wait = hasBegunOpening ? cause : "has no subscriber"
        return Status(
            "group", holding: heldCount.value, wait.map { $0 + (isFull ? ", and is full, which stops the source" : "") }
        )
    }

    @usableFromInline override func didDrop(_ value: Output) { undelivered.append(value) }

    @usableFromInline override func discardState() {
        super.discardState()
        setHeldAside()
    }

    /// A brake that is on while the steps of this group alone, and not those that it shares with `outer`, have work.
    @usableFromInline func unfinishedWork(before outer: Junction?, isForFailure: Bool = false, then report: Job)
        -> Brake?
    {
        guard let own = brake?.backlog else { return nil }
        let shared = outer?.brake.map { Array(sequence(first: $0.backlog) { $0.next }) } ?? []
        let end = sequence(first: own) { $0.next }.first { backlog in shared.contains { $0 === backlog } }
        let work = Brake(on: own, for: .rest(end: end, isForFailure: isForFailure), wakeSource: report.body)
        return work.isOn ? work : nil
    }

    // What is left moves from group to group in one piece, since it may pass through many.

    /// Call it once the branch has closed.
    @inlinable func takeUndelivered() -> RingBuffer<Output> {
        withTurn {
            setHeldAside()
            return undelivered.takeAll()
        }
    }

    /// Call it before anybody else can reach the branch.
    @inlinable func adopt(_ values: consuming RingBuffer<Output>) {
        startHolding(values.count)
        held = values
        recount()
    }

    /// Nothing is dropped while values are held, so there is no order to keep between the two.
    @inlinable func setHeldAside() {
        if isHolding { undelivered = takeAllHeld() }
    }
}

/// The subscribers to one key of a `Router`.
@_fixed_layout @usableFromInline class Group<Output, Failure: Error>: @unchecked Sendable {
    @usableFromInline @frozen enum Claim: UInt8, AtomicRepresentable, Sendable {
        case open, subscribed
        /// The program has let go of the group without subscribing, so it does not want this key.
        case ignored
    }

    @usableFromInline let first: FirstBranch<Output, Failure>
    @usableFromInline let later = BranchList<Output, Failure>()
    @usableFromInline let report: Job
    @usableFromInline let claimState = Atomic(Claim.open)
    /// Whether `later` must be looked at, which saves its lock for most values.
    @usableFromInline let isShared = Atomic(false)

    @inlinable init(of fanout: Fanout, capacity: Int, report: Job) {
        first = FirstBranch(of: fanout, for: nil, capacity: capacity, report: report)
        self.report = report
    }

    @inlinable final var claim: Claim { claimState.load(ordering: .relaxed) }

    /// Returns true for the first call only.
    @inlinable final func claim(as claim: Claim) -> Bool {
        claimState.compareExchange(expected: .open, desired: claim, ordering: .relaxed).exchanged
    }

    @inlinable final func attach(_ receiver: Receiver<Output, Failure>) {
        if claim(as: .subscribed) {
            // With no demand, the branch has not touched its subscriber yet.
            first.downstream = receiver
            first.open()
            first.wake()
            return report.body()
        }
        // What its subscriber has left goes to the key's next group, and must not be overtaken.
        if !isShared.load(ordering: .relaxed) { _ = finishIfDeserted() }
        let branch = Branch(of: first.fanout, for: receiver, capacity: first.capacity, report: report)
        // Readers that are joined again must see each value at the same time, however slow their consumer is.
        branch.role = .relay
        if !first.isClosed { first.role = .relay }
        first.wake()
        let completion = later.lock.withLock {
            if later.completion == nil { isShared.store(true, ordering: .relaxed) }
            return later.add(branch)
        }
        if let completion { branch.send(completion: completion) }
        branch.open()
    }

    @inlinable @inline(__always) final func send(_ value: Output) {
        guard isShared.load(ordering: .relaxed) else { return first.offer(value) }
        if !first.isClosed { first.offer(value) }
        later.offer(value)
    }

    /// Whether its subscriber has worked off all that it will. If not, `report` is called when that may have changed.
    @usableFromInline final func isAtRest(before outer: Junction?) -> Bool {
        // One that has just been cancelled may yet leave values for a new group.
        guard !first.isClosed else { return claim != .subscribed || isShared.load(ordering: .relaxed) }
        if first.isHolding, first.brake?.backlog.leadsToJoin == true {
            // A join may never ask for the held values, since it waits for something else too.
            first.role = .relay
            first.wake()
        } else if first.isHolding, first.isMarked {
            _ = first.watch()
            return false
        }
        return first.unfinishedWork(before: outer, isForFailure: true, then: report) == nil
    }

    /// Ends the group if all its subscribers have left, and returns whether they have.
    @inlinable @inline(__always) final func finishIfDeserted() -> Bool { first.isClosed && later.finishIfDeserted() }

    @inlinable final func complete(with completion: Subscribers.Completion<Failure>) {
        first.send(completion: completion, isPatient: true)
        later.complete(with: completion)
    }
}
