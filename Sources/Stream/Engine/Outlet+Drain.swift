import Synchronization

extension Outlet {
    @inlinable func resumeIfStalled() {
        guard isStalled.exchange(false, ordering: .sequentiallyConsistent) else { return }
        if let schedule { schedule { self.resume() } } else { resume() }
    }

    /// Drains here, or has the owner of the gate do it.
    @usableFromInline func resume() {
        if gate.enterOrNudge() { drainAndLeave() }
    }

    @usableFromInline @inline(never) func drainAndLeave() {
        var requests: [(inlet: Inlet, demand: Subscribers.Demand)] = []
        repeat {
            repeat {
                needsDrain = false
                drain()
            } while needsDrain
            requests += laterRequests
            laterRequests = []
        } while !gate.leave()
        for (inlet, demand) in requests { inlet.request(demand) }
    }

    private func drain() {
        while !held.isEmpty, demand.take(), let next: Held = held.popFirst() {
            if let creditor: Inlet = next.creditor { laterRequests.append((creditor, .max(1))) }
            if let slowed: Inlet = slowedUpstreams.popFirst() { laterRequests.append((slowed, .max(1))) }
            deliver(next.value)
        }
        if demand.isClosed { return releaseAll() }
        while surplus > 0, held.count > holdLimit { release(held.popFirst()) }
        if surplus >= 0 || held.isEmpty { holdLimit = .max }

        let isCompletionDue: Bool = completion != nil && (held.isEmpty || completionOvertakes && demand.count == 0)
        if isCompletionDue, isOpen.load(ordering: .sequentiallyConsistent) {
            if demand.close(), let completion { downstream?.receive(completion: completion) }
            releaseAll()
        } else if isCompletionDue || !held.isEmpty {
            // Look again after raising the flag, since a request that came just before it has resumed nothing.
            isStalled.store(true, ordering: .sequentiallyConsistent)
            let canGoOn: Bool = isCompletionDue ? isOpen.load(ordering: .sequentiallyConsistent) : demand.count > 0
            if canGoOn { needsDrain = true }
        }
    }

    private func releaseAll() {
        hasEnded = true
        release((downstream.take(), completion.take(), held.takeAll(), onRequest.exchange(nil)))
    }
}
