import Synchronization

/// The part of an `Outlet` that does not depend on its types: the balance, turns, and the order of opening and closing.
///
/// It is compiled once, here, so a client specializes only what touches a value. Unless a property says otherwise, it is
/// atomic or behind the gate.
@usableFromInline class Junction: LinkSet, @unchecked Sendable {
    /// What a junction makes of the mark.
    @usableFromInline @frozen enum Role {
        /// Lets through what nobody has requested.
        case relay
        /// The same, and its values are its upstreams' own, so that one which meets a cancel can go back.
        case forward
        /// Keeps to the demand, and holds the surplus itself.
        case bound
        /// Leaves the reserve unused, since it is a source that reading has an effect on.
        case work
    }

    @usableFromInline @frozen enum Opening: UInt8, AtomicRepresentable, Sendable {
        case notBegun, underWay, done
    }

    @usableFromInline @frozen enum Phase {
        case flowing
        /// The completion waits behind the held values.
        case ending
        /// A failure waits only behind those that have been requested.
        case failing
        case over
    }

    /// What the typed half is asked to do. One closure does them all, since it is specialized and a method would not be.
    @usableFromInline @frozen enum Chore {
        case handOverSubscription, deliverHeld, complete, discard
    }

    private struct RequestHandler {
        let body: (Junction, Subscribers.Demand) -> Void
    }

    /// The operator, as a program spells it.
    @usableFromInline let name: StaticString
    /// It may change until the junction opens.
    @usableFromInline @exclusivity(unchecked) final var role: Role
    private let perform: (Junction, Chore) -> Void

    @usableFromInline let gate = Gate()
    /// A value counts against it as soon as it is held.
    @usableFromInline let demand = AtomicDemand()
    @usableFromInline let heldCount = Tally()
    @usableFromInline let opening = Atomic(Opening.notBegun)
    /// Whether something is waiting for a request, or for the opening to end.
    private let isStalled = Atomic(false)
    /// The thread that is making a queued request, or zero.
    private let requestingThread = Atomic<UInt>(0)
    /// The lock guards both, once the junction can be reached.
    @exclusivity(unchecked) private var forwardingInlet: Inlet?
    @exclusivity(unchecked) private var requestHandler: RequestHandler?

    @usableFromInline @exclusivity(unchecked) final var phase = Phase.flowing
    @usableFromInline @exclusivity(unchecked) final var isDelivering = false
    @usableFromInline @exclusivity(unchecked) final var needsDrain = false
    /// Whether a value has come too late for the subscriber. So will all that follow.
    @usableFromInline @exclusivity(unchecked) final var isRefusing = false
    @exclusivity(unchecked) final var requests = ShortQueue<QueuedRequest>()

    @usableFromInline init(_ name: StaticString, role: Role = .relay, perform: @escaping (Junction, Chore) -> Void) {
        self.name = name
        self.role = role
        self.perform = perform
    }

    /// Whether the subscriber has cancelled, or has had its completion.
    @inlinable final var isClosed: Bool { demand.isClosed }
    @inlinable @inline(__always) final var hasBegunOpening: Bool { opening.load(ordering: .relaxed) != .notBegun }
    final var isOpen: Bool { opening.load(ordering: .sequentiallyConsistent) == .done }
    @usableFromInline override final var isOver: Bool { isClosed }
    @usableFromInline override final var takesBack: Bool { role == .forward }
    @usableFromInline override var sourceKind: SourceKind {
        role == .work ? .work : members.lazy.map { $0.sourceKind }.max() ?? .hasty
    }

    /// How many values the subscriber has asked for and could start work on.
    @inlinable @inline(__always) final var appetite: Int { demand.balance.plus(-reserve) }
    /// Whether values go out before they are requested.
    @inlinable final var overdraws: Bool { isMarked && role != .bound }
    /// Whether a source that cannot wait should send its value, rather than drop it.
    @inlinable final var wantsValue: Bool { demand.count > 0 || overdraws }
    @inlinable final var isHolding: Bool { heldCount.value > 0 }
    /// Whether the oldest held value may go out.
    @inlinable final var canDeliver: Bool { demand.balance > -heldCount.value || overdraws && !isClosed }

    @usableFromInline override var status: Status { Status(name, holding: heldCount.value, cause) }

    /// What it waits for, in a monitor's words.
    @usableFromInline var cause: String? {
        if role == .work { return demand.count > 0 ? "waits for input" : "is paused until a value is wanted" }
        return isHolding && demand.balance < 0 ? "waits for demand" : nil
    }

    // MARK: For subclasses. These are not specialized, so they should touch no values.

    /// Hears of all added demand, including what the subscriber returns. It runs on any thread, and must not wait.
    @usableFromInline func didRequest(_ added: Subscribers.Demand) {
        guard let inlet = lock.withLock({ forwardingInlet }) else { return callRequestHandler(with: added) }
        request(added, from: inlet)
    }

    /// For an override in a generic class, where `super` would look up a type at each call.
    final func callRequestHandler(with added: Subscribers.Demand) {
        lock.withLock { requestHandler }?.body(self, added)
    }

    /// Keeps the upstreams' windows. It runs behind the gate, at the end of a drain.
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

    /// Returns an inlet that is asked for whatever the subscriber asks for, in place of a handler. Call it before opening.
    @usableFromInline final func addForwardingInlet() -> Inlet {
        let inlet = addInlet()
        (role, forwardingInlet) = (.forward, inlet)
        return inlet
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

    @usableFromInline override func mark(_ mark: QueueMark) {
        if role == .work, !isMarked { demand.spend(mark.reserve) }
        super.mark(mark)
        resumeIfStalled()
    }

    @usableFromInline override final func cancel() {
        let hasDeparted = Cancellation.depart()
        defer { if hasDeparted { Cancellation.arrive() } }
        guard demand.close() else { return }
        stopLinks()
        resume()
    }

    @usableFromInline override final func giveBack() { if gate.isHeldByCurrentThread { isRefusing = true } }

    @usableFromInline final func addReturnedDemand(_ added: Subscribers.Demand) {
        demand.add(added)
        didRequest(added)
    }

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
            refillAfterTurn()
        }
    }

    /// Has `refill` run when the turn ends. Call it inside one.
    @inlinable @inline(__always) final func refillAfterTurn() { needsDrain = true }

    @inlinable @inline(__always) final func endTurn(ownsGate: Bool) {
        if ownsGate, needsDrain || !gate.leaveIfUndisturbed() { drainAndLeave() }
    }

    /// Drains here, or has the owner of the gate do it.
    @usableFromInline final func resume() {
        if gate.enterOrNudge() { drainAndLeave() }
    }

    /// Notes values that are held from the start, before anybody else can reach the junction.
    @usableFromInline final func startHolding(_ count: Int) {
        heldCount.add(count)
        demand.spend(count)
        isStalled.store(true, ordering: .relaxed)
    }

    /// Requests once the gate is free. Call it inside a turn.
    @usableFromInline final func afterTurn(request demand: Subscribers.Demand, from link: Link) {
        requests.add(demand, for: link)
        needsDrain = true
    }

    /// Stops all links, and ends the stream after the held values. Call it inside a turn.
    ///
    /// A failure discards the values that find no demand, unless `isPatient`.
    @usableFromInline final func end(with error: (any Error)?, isPatient: Bool) {
        guard phase == .flowing else { return }
        (phase, needsDrain) = (.ending, true)
        if stopLinks(failingWith: error), !isPatient { phase = .failing }
    }

    /// Finishes the stream from any thread, in one turn with `lastStep`.
    @inlinable @inline(__always) final func finish(after lastStep: () -> Void = {}) {
        stopLinks()
        withTurn {
            lastStep()
            end(with: nil, isPatient: false)
        }
    }

    /// Ends the stream from any thread. The cancels that the failure leads to, here and downstream, are one step.
    @usableFromInline final func fail(with error: any Error, isPatient: Bool) {
        announce(error)
        Cancellation.asOneStep { withTurn { end(with: error, isPatient: isPatient) } }
    }

    /// Drains, and makes the queued requests one by one with the gate free, so that no sender waits for a source.
    ///
    /// A drain that is nested in such a request leaves its own to the outer one, which keeps the stack flat.
    @usableFromInline @inline(never) final func drainAndLeave() {
        repeat {
            var next: QueuedRequest?
            gate.leave {
                repeat { drain() } while needsDrain
                if next == nil, !requests.isEmpty, requestingThread.load(ordering: .relaxed) != currentThread() {
                    next = requests.popFirst()
                }
            }
            guard let next else { return }
            let thread = currentThread()
            requestingThread.store(thread, ordering: .relaxed)
            next.link.request(next.demand)
            _ = requestingThread.compareExchange(expected: thread, desired: 0, ordering: .relaxed)
        } while gate.enterOrNudge()
    }

    private func resumeIfStalled() {
        if isStalled.load(ordering: .sequentiallyConsistent), isStalled.exchange(false, ordering: .acquiring) {
            resumeDelivery()
        }
    }

    private func drain() {
        needsDrain = false
        if heldCount.value > 0 { perform(self, .deliverHeld) }
        if isCompletionDue, isOpen, demand.close() { perform(self, .complete) }
        if isClosed { return discardAll() }
        if phase == .flowing { refill() }
        guard phase != .flowing || heldCount.value > 0 else { return }
        // Look again after raising the flag, since a request that came just before it has resumed nothing.
        isStalled.store(true, ordering: .sequentiallyConsistent)
        if isCompletionDue ? isOpen : canDeliver { needsDrain = true }
    }

    private var isCompletionDue: Bool {
        phase != .flowing && (heldCount.value == 0 || phase == .failing && !canDeliver)
    }

    private func discardAll() {
        phase = .over
        discardState()
        perform(self, .discard)
        release(lock.withLock { (requestHandler.take(), forwardingInlet.take()) })
    }
}
