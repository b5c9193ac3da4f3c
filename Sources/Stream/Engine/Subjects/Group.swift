import Synchronization

/// The subscribers to one key of a `Router`. The lock guards the variables.
@usableFromInline class Group<Output, Failure: Error>: @unchecked Sendable {
    /// It holds the values until the first subscriber comes.
    @usableFromInline let first: Branch<Output, Failure>
    @usableFromInline let report: Errand
    @usableFromInline let isClaimed: Atomic<Bool>
    /// Whether `later` must be looked at, which saves the lock for most values.
    @usableFromInline let isShared: Atomic<Bool>
    @usableFromInline let lock: Lock
    @usableFromInline @exclusivity(unchecked) final var later: ContiguousArray<Branch<Output, Failure>>
    @usableFromInline @exclusivity(unchecked) final var completion: Subscribers.Completion<Failure>?

    @inlinable init(of fanout: Fanout, capacity: Int, report: Errand) {
        first = Branch(of: fanout, for: nil, capacity: capacity, report: report)
        self.report = report
        isClaimed = Atomic(false)
        isShared = Atomic(false)
        lock = Lock()
        later = []
    }

    /// Returns true for the first call only.
    @inlinable final func claim() -> Bool { !isClaimed.exchange(true, ordering: .relaxed) }

    @inlinable final func attach(_ receiver: Receiver<Output, Failure>) {
        guard !claim() else {
            // With no demand, the branch has not touched its subscriber yet.
            first.downstream = receiver
            return first.open()
        }
        let branch = Branch(of: first.fanout, for: receiver, capacity: first.capacity, report: report)
        let (completion, dropped) = lock.withLock {
            isShared.store(true, ordering: .relaxed)
            return (self.completion, self.completion == nil ? later.append(branch) { $0.isClosed } : [])
        }
        release(dropped)
        if let completion { branch.complete(with: completion) }
        branch.open()
    }

    /// Returns true if the group is full and still has no subscriber.
    @inlinable @inline(__always) final func send(_ value: Output) -> Bool {
        let isFull = first.offer(value)
        if isShared.load(ordering: .relaxed) { sendToLater(value) }
        return isFull && !isClaimed.load(ordering: .relaxed)
    }

    @inlinable @inline(never) final func sendToLater(_ value: Output) {
        for branch in lock.withLock({ later }) { branch.offer(value) }
    }

    /// Ends the group if all its subscribers have left, and returns whether they have.
    @inlinable @inline(__always) final func finishIfDeserted() -> Bool { first.isClosed && finishIfLaterHaveLeft() }

    @inlinable @inline(never) final func finishIfLaterHaveLeft() -> Bool {
        lock.withLock {
            guard later.allSatisfy({ $0.isClosed }) else { return false }
            if completion == nil { completion = .finished }
            return true
        }
    }

    @inlinable final func complete(with completion: Subscribers.Completion<Failure>) {
        let later = lock.withLock {
            self.completion = completion
            return exchange(&self.later, with: [])
        }
        first.complete(with: completion)
        for branch in later { branch.complete(with: completion) }
    }
}
