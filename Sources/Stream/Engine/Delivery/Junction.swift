import Synchronization

/// The part of an `Outlet` that does not depend on its types: demand, turns, and the order of opening and closing.
///
/// It is compiled once, here, so a client specializes only what touches a value. Unless a property says otherwise, it is
/// atomic or behind the gate.
@usableFromInline class Junction: LinkSet, @unchecked Sendable {
    @usableFromInline @frozen enum Opening: UInt8, AtomicRepresentable, Sendable {
        case notBegun, underWay, done
    }

    /// How the stream ends once the held values are out of the way.
    @usableFromInline enum Ending {
        case finish
        /// Unless `isPatient`, it discards the values that find no demand.
        case failure(any Error, isPatient: Bool)
    }

    /// What the typed half is asked to do. One closure does them all, since it is specialized and a method would not be.
    @usableFromInline @frozen enum Chore {
        case handOverSubscription, deliverHeld, complete, discard
    }

    @usableFromInline struct RequestHandler {
        let body: (Junction, Subscribers.Demand) -> Void
    }

    @usableFromInline let gate = Gate()
    @usableFromInline let demand = AtomicDemand()
    @usableFromInline let opening = Atomic(Opening.notBegun)
    /// Whether something is waiting for a request, or for the opening to end.
    private let isStalled = Atomic(false)
    private let perform: (Junction, Chore) -> Void
    private let honoursMark: Bool
    /// The lock guards both.
    @exclusivity(unchecked) private var requestHandler: RequestHandler?
    @exclusivity(unchecked) private var announced: (any Error)?

    @usableFromInline @exclusivity(unchecked) final var heldCount = 0
    @usableFromInline @exclusivity(unchecked) final var ending: Ending?
    @usableFromInline @exclusivity(unchecked) final var hasEnded = false
    @usableFromInline @exclusivity(unchecked) final var isDelivering = false
    @usableFromInline @exclusivity(unchecked) final var needsDrain = false
    @usableFromInline @exclusivity(unchecked) final var requests = RequestQueue()
    /// The thread that is making a queued request, or zero.
    private let requestingThread = Atomic<UInt>(0)

    @usableFromInline init(honoursMark: Bool, perform: @escaping (Junction, Chore) -> Void) {
        self.honoursMark = honoursMark
        self.perform = perform
    }

    /// Whether the subscriber has cancelled, or has had its completion.
    @inlinable final var isClosed: Bool { demand.isClosed }
    @inlinable final var hasBegunOpening: Bool { opening.load(ordering: .relaxed) != .notBegun }
    private var isOpen: Bool { opening.load(ordering: .sequentiallyConsistent) == .done }
    @usableFromInline override final var isOver: Bool { isClosed }

    // MARK: For subclasses. These are not specialized, so they should touch no values.

    /// Hears of all added demand, including what the subscriber returns. It runs on any thread, and must not wait.
    @usableFromInline func didRequest(_ added: Subscribers.Demand) {
        lock.withLock { requestHandler }?.body(self, added)
    }

    /// Queues requests to the upstreams. It runs behind the gate, at the end of a drain.
    @usableFromInline func refill() {}

    /// Releases what is behind the gate, once the stream is over. It may run more than once.
    @usableFromInline func discardState() {}

    /// Delivers what a request has set free.
    @usableFromInline func resumeDelivery() { resume() }

    // MARK: Opening

    /// Gives the subscriber its subscription, unless that has been done.
    @inlinable @inline(__always) final func open() {
        if !hasBegunOpening { openOnce() }
    }

    /// Has `handler` called as `didRequest` is, until the stream is over.
    @usableFromInline final func onRequest(_ handler: @escaping (Junction, Subscribers.Demand) -> Void) {
        release(lock.withLock { isClosed ? nil : exchange(&requestHandler, with: RequestHandler(body: handler)) })
    }

    /// Opens a source, which starts its work at the first request.
    @usableFromInline final func open(startingWith start: @escaping () -> Void) {
        let pending = Locked<Job?>(Job(start))
        onRequest { _, _ in pending.exchange(nil)?.body() }
        open()
    }

    @usableFromInline final func openOnce() {
        guard opening.compareExchange(expected: .notBegun, desired: .underWay, ordering: .acquiring).exchanged else {
            return
        }
        perform(self, .handOverSubscription)
        opening.store(.done, ordering: .sequentiallyConsistent)
        resumeIfStalled()
    }

    // MARK: The subscriber's side

    @usableFromInline override final func request(_ added: Subscribers.Demand) {
        guard added != .none, !isClosed else { return }
        demand.add(added)
        resumeIfStalled()
        didRequest(added)
    }

    @usableFromInline override func mark() {
        guard honoursMark else { return }
        super.mark()
        resumeIfStalled()
    }

    @usableFromInline override final func cancel() {
        guard demand.close() else { return }
        stopLinks()
        resume()
    }

    @usableFromInline final func addReturnedDemand(_ added: Subscribers.Demand) {
        demand.add(added)
        if requests.hasWithheld { needsDrain = true }
        didRequest(added)
    }

    // MARK: Turns

    /// How many held values the demand does not cover. It is negative when there is demand to spare.
    @inlinable final var surplus: Int { heldCount - demand.count }

    /// Whether a source that cannot wait should send its value, rather than drop it.
    @inlinable final var wantsValue: Bool { surplus < 0 || isMarked }

    /// Runs `body` with sole use of the state behind the gate.
    ///
    /// `emit` may call the subscriber, which may come back for another turn, so settle all state before it.
    @inlinable @inline(__always) final func withTurn<Result>(_ body: () -> Result) -> Result {
        let ownsGate = gate.enter()
        let result = body()
        endTurn(ownsGate: ownsGate)
        return result
    }

    @inlinable @inline(__always) final func endTurn(ownsGate: Bool) {
        if !ownsGate {
            requests.borrowedTurns &+= 1
        } else if needsDrain || !gate.leaveIfUndisturbed() {
            drainAndLeave()
        }
    }

    /// Drains here, or has the owner of the gate do it.
    @usableFromInline final func resume() {
        if gate.enterOrNudge() { drainAndLeave() }
    }

    /// Notes a failure before it waits for its turn, so that a finish which gets the gate first cannot hide it.
    @usableFromInline final func announce(_ error: any Error) { lock.withLock { announced = announced ?? error } }

    /// Stops all links, and ends the stream after the held values. Call it inside a turn.
    @usableFromInline final func end(with ending: Ending) {
        guard !hasEnded else { return }
        hasEnded = true
        self.ending = ending
        if case .finish = ending, let error = lock.withLock({ announced }) {
            self.ending = .failure(error, isPatient: false)
        }
        needsDrain = true
        stopLinks()
    }

    /// Drains, and makes the queued requests one by one with the gate free, so that no sender waits for a source.
    ///
    /// A drain that is nested in such a request leaves its own to the outer one, which keeps the stack flat.
    @usableFromInline @inline(never) final func drainAndLeave() {
        repeat {
            var next: RequestQueue.Request?
            gate.leave {
                repeat { drain() } while needsDrain
                if next == nil, requests.hasDue, requestingThread.load(ordering: .relaxed) != currentThread() {
                    next = requests.takeDue()
                }
            }
            guard let next else { return }
            let thread = currentThread()
            requestingThread.store(thread, ordering: .relaxed)
            next.inlet.request(next.demand)
            _ = requestingThread.compareExchange(expected: thread, desired: 0, ordering: .relaxed)
        } while gate.enterOrNudge()
    }

    private func resumeIfStalled() {
        if isStalled.exchange(false, ordering: .sequentiallyConsistent) { resumeDelivery() }
    }

    private func drain() {
        needsDrain = false
        if heldCount > 0 { perform(self, .deliverHeld) }
        if isClosed { return discardAll() }

        if isCompletionDue, isOpen {
            if demand.close() { perform(self, .complete) }
            return discardAll()
        }
        if heldCount == 0 { requests.releaseWithheld(hasDemand: demand.count > 0) }
        if !hasEnded, !requests.hasDue { refill() }
        guard ending != nil || heldCount > 0 || requests.hasWithheld else { return }
        // Look again after raising the flag, since a request that came just before it has resumed nothing.
        isStalled.store(true, ordering: .sequentiallyConsistent)
        if isCompletionDue ? isOpen : demand.count > 0 || isMarked && heldCount > 0 { needsDrain = true }
    }

    private var isCompletionDue: Bool {
        switch ending {
        case nil: false
        case .failure(_, isPatient: false): heldCount == 0 || demand.count == 0
        default: heldCount == 0
        }
    }

    private func discardAll() {
        hasEnded = true
        ending = nil
        perform(self, .discard)
        // An upstream that outlives this junction, as a group's does, must not lose its demand.
        requests.releaseWithheld(hasDemand: true)
        discardState()
        release(lock.withLock { requestHandler.take() })
    }
}
