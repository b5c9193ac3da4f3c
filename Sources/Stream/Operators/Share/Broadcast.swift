import Synchronization

extension Publisher {
    /// Shares one subscription among several subscribers, each of which gets every value.
    ///
    /// It subscribes to the upstream once `count` subscribers are there. A later one gets the values from then on. One that
    /// cancels holds up nobody. If all cancel, so is the upstream, and the next `count` subscribers start afresh.
    ///
    /// - Demand: a source that can wait is read while some subscriber wants a value and every other can take it. A step
    ///   that queues, such as `zip`, can take 32 that it has not asked for, and `combineLatest` any number. The values of a
    ///   source that cannot wait are queued without limit, for each subscriber that is behind.
    /// - Completion: follows each subscriber's queued values, a failure too. Later subscribers get only a finish, and
    ///   after a failure the next `count` start afresh.
    @_disfavoredOverload @inlinable public func broadcast(subscribers count: Int) -> AnyPublisher<Output, Failure> {
        require(count > 0, "broadcast needs at least one subscriber, not \(count)")
        let current = Locked(Broadcast<Output, Failure>(quorum: count))
        return AnyPublisher(attach: { subscriber in
            while true {
                let broadcast = current.withLock { $0 }
                if broadcast.attach(subscriber.receiver, to: self) { return }
                current.withLock { if $0 === broadcast { $0 = Broadcast(quorum: count) } }
            }
        })
    }
}

/// One run of a `broadcast`.
@_fixed_layout @usableFromInline final class Broadcast<Output, Failure: Error>: Fanout, @unchecked Sendable {
    @usableFromInline let quorum: Int
    @usableFromInline let list = BranchList<Output, Failure>()
    /// How many open branches have each appetite.
    @usableFromInline let appetites = Locked(Array(repeating: 0, count: Subscribers.Demand.window + 1))
    // The list's lock guards both.
    @usableFromInline @exclusivity(unchecked) var hasStarted = false
    @usableFromInline @exclusivity(unchecked) var isAbandoned = false

    @inlinable init(quorum: Int) {
        self.quorum = quorum
        super.init("broadcast")
    }

    /// Returns false if this run has been abandoned.
    @inlinable func attach(_ receiver: Receiver<Output, Failure>, to upstream: some Publisher<Output, Failure>) -> Bool
    {
        let branch = Branch(of: self, for: receiver, capacity: nil)
        let (isAdmitted, completion): (Bool, Subscribers.Completion<Failure>?) = list.lock.withLock {
            guard !isAbandoned else { return (false, nil) }
            // Nobody else can reach the branch yet, so this is as good as a turn.
            branch.recount()
            return (true, list.add(branch))
        }
        guard isAdmitted else { return false }
        if let completion { branch.send(completion: completion) }
        branch.open()
        guard startIfQuorate() else { return true }
        distribute(upstream) { [list] in
            list.offer($0)
        } onCompletion: { completion in
            // Before anybody hears of a failure, since a `retry` subscribes again at once.
            if completion.error != nil { self.list.lock.withLock { self.isAbandoned = true } }
            self.list.complete(with: completion)
            self.cancel()
        }
        return true
    }

    @inlinable func startIfQuorate() -> Bool {
        list.lock.withLock { openBranches.load(ordering: .relaxed) >= quorum && !exchange(&hasStarted, with: true) }
    }

    @usableFromInline override var status: Status { Status(name, cause) }

    private var cause: String? {
        let (open, full) = (openBranches.load(ordering: .relaxed), fullBranches.load(ordering: .relaxed))
        if list.lock.withLock({ !hasStarted }) { return "waits for subscribers: it has \(open) of \(quorum)" }
        return full > 0 ? "is held by its slowest subscriber: \(full) of \(open) can take no more" : nil
    }

    @usableFromInline override func lastBranchDidStop() {
        let isAbandoned = list.lock.withLock {
            if hasStarted, list.completion == nil, liveBranches.load(ordering: .relaxed) == 0 {
                self.isAbandoned = true
            }
            return self.isAbandoned
        }
        if isAbandoned { inlet.cancel() }
    }

    /// A run may be abandoned before its last branches have closed, and then no `refill` lets go of them.
    @usableFromInline override func discardState() {
        release(list.lock.withLock { exchange(&list.branches, with: []) })
    }

    @usableFromInline override func refill() {
        let (hasStarted, isAbandoned) = list.lock.withLock {
            if openBranches.load(ordering: .relaxed) == 0 {
                // A branch holds its fan-out, so they would keep each other for good.
                list.branches.removeAll { $0.isClosed }
                if self.hasStarted, list.completion == nil { self.isAbandoned = true }
            }
            return (self.hasStarted, self.isAbandoned)
        }
        guard !isAbandoned else { return cancel() }
        guard hasStarted, fullBranches.load(ordering: .relaxed) == 0 else { return }
        // What the slowest wants, but one for any that is waiting, since the others have room.
        let wanted = appetites.withLock { counts in
            counts.dropFirst().contains { $0 > 0 } ? max(1, counts.firstIndex { $0 > 0 } ?? 0) : 0
        }
        keep(wanted, from: inlet, tolerating: max(0, wanted - 1) / 2)
    }

    @usableFromInline override func recount(from old: Standing, to new: Standing) {
        super.recount(from: old, to: new)
        appetites.withLock { counts in
            if old.isOpen { counts[old.appetite] -= 1 }
            if new.isOpen { counts[new.appetite] += 1 }
        }
    }
}
