extension Publisher {
    /// Shares one subscription among several subscribers, each of which gets every value.
    ///
    /// It subscribes to the upstream once `count` subscribers are there. A later one gets the values from then on. One that
    /// cancels holds up nobody. If all cancel, so is the upstream, and the next `count` subscribers start afresh.
    ///
    /// - Demand: a source that can wait is asked for what the slowest subscriber wants, at most 32 values at a time. The
    ///   values of one that cannot are queued without limit, for each subscriber that is behind.
    /// - Completion: follows each subscriber's queued values, a failure too. Later subscribers get only the completion.
    @_disfavoredOverload @inlinable public func broadcast(subscribers count: Int) -> AnyPublisher<Output, Failure> {
        require(count > 0, "broadcast needs at least one subscriber, not \(count)")
        let current = Locked(Broadcast(quorum: count))
        return AnyPublisher(attach: { subscriber in
            while true {
                let broadcast = current.withLock { $0 }
                if broadcast.attach(subscriber.receiver, to: self) { return }
                current.withLock { if $0 === broadcast { $0 = Broadcast(quorum: count) } }
            }
        })
    }
}

/// One run of a `broadcast`. It knows its branches' types only where it touches a value. The lock guards the variables.
@usableFromInline final class Broadcast: Fanout, @unchecked Sendable {
    @usableFromInline @frozen enum Phase {
        case gathering(quorum: Int)
        case running
        case completed(failure: (any Error)?)
        case abandoned
    }

    @exclusivity(unchecked) private var phase: Phase
    @usableFromInline @exclusivity(unchecked) var branches: ContiguousArray<Junction> = []

    @usableFromInline init(quorum: Int) {
        phase = .gathering(quorum: quorum)
    }

    /// Returns false if this run has been abandoned.
    @inlinable func attach<Output, Failure>(
        _ receiver: Receiver<Output, Failure>, to upstream: some Publisher<Output, Failure>
    ) -> Bool {
        let branch = Branch(of: self, for: receiver, capacity: nil)
        switch admit(branch) {
        case .abandoned: return false
        case .completed(let failure): branch.complete(with: failure.map { .failure($0 as! Failure) } ?? .finished)
        case .gathering, .running: break
        }
        branch.open()
        guard startIfQuorate() else { return true }
        distribute(upstream) { value in
            for branch in self.lock.withLock({ self.branches }) {
                unsafeDowncast(branch, to: Branch<Output, Failure>.self).send(value)
            }
        } onCompletion: { completion in
            for branch in self.complete(failure: completion.error) {
                unsafeDowncast(branch, to: Branch<Output, Failure>.self).complete(with: completion)
            }
        }
        return true
    }

    @usableFromInline func admit(_ branch: Junction) -> Phase {
        lock.withLock {
            switch phase {
            case .gathering, .running: branches.append(branch)
            case .completed, .abandoned: break
            }
            return phase
        }
    }

    @usableFromInline func startIfQuorate() -> Bool {
        lock.withLock {
            guard case .gathering(let quorum) = phase, branches.count >= quorum,
                branches.count(where: { !$0.isClosed }) >= quorum
            else { return false }
            phase = .running
            return true
        }
    }

    @usableFromInline func complete(failure: (any Error)?) -> ContiguousArray<Junction> {
        lock.withLock {
            phase = .completed(failure: failure)
            return exchange(&branches, with: [])
        }
    }

    @usableFromInline override func refill() {
        var wanted = Subscribers.Demand.window
        var before: ContiguousArray<Junction>?
        let phase = lock.withLock {
            if branches.contains(where: \.isClosed) {
                before = exchange(&branches, with: ContiguousArray(branches.lazy.filter { !$0.isClosed }))
            }
            for branch in branches { wanted = min(wanted, branch.demand.count) }
            if case .running = self.phase, branches.isEmpty { self.phase = .abandoned }
            return self.phase
        }
        release(before)
        if case .running = phase { order(upTo: wanted, from: inlet, inBulk: true) }
        if case .abandoned = phase { cancel() }
    }
}
