import Synchronization

/// A step with links to stop, and state behind a gate. A `Junction` adds a subscriber; lanes and fan-outs have none.
///
/// Unless a property says otherwise, it is atomic or behind the gate.
@usableFromInline class Station: LinkSet, @unchecked Sendable {
    /// The operator, as a program spells it.
    @usableFromInline let name: StaticString
    @usableFromInline let gate = Gate()
    @usableFromInline let isCancelled = Atomic(false)
    /// That of whoever subscribed, for the inner publishers.
    @usableFromInline let virtualTime = Tasks.current
    /// The thread that is making a queued request, or zero.
    private let requestingThread = Atomic<UInt>(0)
    private let requestsUnderWay = Atomic(0)

    @usableFromInline @exclusivity(unchecked) final var needsDrain = false
    @exclusivity(unchecked) final var requests = ShortQueue<QueuedRequest>()

    @usableFromInline init(_ name: StaticString) {
        self.name = name
    }

    @usableFromInline override var isOver: Bool { isCancelled.load(ordering: .acquiring) }
    @usableFromInline override var sourceKind: SourceKind { members.lazy.map { $0.sourceKind }.max() ?? .hasty }

    // MARK: For subclasses. These are not specialized, so they should touch no values.

    /// Keeps the upstreams' windows. It runs behind the gate, at the end of a drain.
    @usableFromInline func refill() {}

    /// Releases what is behind the gate, once the stream is over. It may run more than once.
    @usableFromInline func discardState() {}

    func drain() { if isOver { discardState() } else { refill() } }

    /// Gives the subscriber its subscription, if there is one that is yet to have it.
    @usableFromInline func open() {}

    /// Takes the subscription of an upstream, and makes the first request of it.
    @usableFromInline func attach(_ link: Link, to inlet: Inlet, firstDemand: () -> Subscribers.Demand) {
        inlet.attach(link: link, requesting: firstDemand())
    }

    @usableFromInline override func cancel() {
        guard !isCancelled.exchange(true, ordering: .acquiringAndReleasing) else { return }
        stopLinks()
        wake()
    }

    /// Whether a request is queued or being made. A drain follows the last of them. Ask inside a turn.
    final var hasRequestsToMake: Bool { !requests.isEmpty || requestsUnderWay.load(ordering: .acquiring) > 0 }
    final var isInsideItsRequest: Bool { requestingThread.load(ordering: .relaxed) == currentThread() }

    // MARK: Turns

    /// Runs `body` with sole use of the state behind the gate.
    ///
    /// `emit` may call the subscriber, which may come back for another turn, so settle all state before it.
    @inlinable @inline(__always) final func withTurn<Result>(_ body: () -> Result) -> Result {
        let ownsGate = gate.enter()
        let result = body()
        endTurn(ownsGate: ownsGate)
        return result
    }

    /// Makes a change in a turn, and has `refill` look at the result.
    @inlinable final func update(_ change: () -> Void) {
        withTurn {
            change()
            needsDrain = true
        }
    }

    @inlinable @inline(__always) final func endTurn(ownsGate: Bool) {
        if ownsGate, needsDrain || !gate.leaveIfUndisturbed() { drainAndLeave() }
    }

    /// Drains here, or has the owner of the gate do it.
    @usableFromInline override final func wake() {
        if gate.enterOrNudge() { drainAndLeave() }
    }

    /// Requests once the gate is free, or with no `demand` wakes `link` then. Call it inside a turn.
    @usableFromInline final func afterTurn(_ link: Link, request demand: Subscribers.Demand? = nil) {
        requests.add(demand, for: link)
        needsDrain = true
    }

    /// Wakes `link` now, or after the turn that this thread is in.
    @usableFromInline final func wake(_ link: Link) {
        if gate.isHeldByCurrentThread { afterTurn(link) } else { link.wake() }
    }

    /// Drains, and makes the queued requests one by one with the gate free, so that no sender waits for a source.
    ///
    /// A drain that is nested in such a request leaves its own to the outer one, which keeps the stack flat.
    @usableFromInline @inline(never) final func drainAndLeave() {
        repeat {
            var next: QueuedRequest?
            gate.leave {
                repeat {
                    needsDrain = false
                    drain()
                } while needsDrain
                if next == nil, !requests.isEmpty, !isInsideItsRequest {
                    next = requests.popFirst()
                    requestsUnderWay.wrappingAdd(1, ordering: .relaxed)
                }
            }
            guard let next else { return }
            let thread = currentThread()
            requestingThread.store(thread, ordering: .relaxed)
            if let demand = next.demand { next.link.request(demand) } else { next.link.wake() }
            _ = requestingThread.compareExchange(expected: thread, desired: 0, ordering: .relaxed)
            requestsUnderWay.wrappingSubtract(1, ordering: .releasing)
        } while gate.enterOrNudge()
    }
}
