import Synchronization

/// The part of an `Outlet` that does not depend on its types: the balance, and the order of opening and closing.
///
/// It is compiled once, here, so a client specializes only what touches a value. Unless a property says otherwise, it is
/// atomic or behind the gate.
@usableFromInline class Junction: Station, @unchecked Sendable {
    private enum Opening: UInt8, AtomicRepresentable, Sendable {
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

    /// Any thread may read it, since a group's changes when a second subscriber comes.
    @usableFromInline let currentRole: Atomic<Role>
    private let perform: (Junction, Chore) -> Void

    /// A value counts against it as soon as it is held.
    @usableFromInline let demand = AtomicDemand()
    @usableFromInline let heldCount = Tally()
    private let opening = Atomic(Opening.notBegun)
    /// Whether something is waiting for a request, or for the opening to end.
    private let isStalled = Atomic(false)
    private let storedBrake = SetOnce<Brake>()
    /// The lock guards these two, once the junction can be reached.
    @exclusivity(unchecked) private var forwardingInlet: Inlet?
    @exclusivity(unchecked) private var requestHandler: RequestHandler?

    @usableFromInline @exclusivity(unchecked) final var phase = Phase.flowing
    @usableFromInline @exclusivity(unchecked) final var isDelivering = false

    @usableFromInline init(_ name: StaticString, role: Role = .relay, perform: @escaping (Junction, Chore) -> Void) {
        currentRole = Atomic(role)
        self.perform = perform
        super.init(name)
    }

    @inlinable final var role: Role {
        get { currentRole.load(ordering: .relaxed) }
        set { currentRole.store(newValue, ordering: .relaxed) }
    }
    /// Whether the subscriber has cancelled, or has had its completion.
    @inlinable final var isClosed: Bool { demand.isClosed }
    final var hasBegunOpening: Bool { opening.load(ordering: .relaxed) != .notBegun }
    final var isOpen: Bool { opening.load(ordering: .sequentiallyConsistent) == .done }
    @usableFromInline override final var isOver: Bool { isClosed }
    @usableFromInline override var sourceKind: SourceKind {
        role == .work ? .work : max(super.sourceKind, overdraws || demand.isUnlimited ? .hasty : .paced)
    }

    /// Whether values go out before they are requested.
    @inlinable final var overdraws: Bool { isMarked && role.overdraws(for: receivedMark) }
    /// Whether a source that cannot wait should send its value, rather than drop it.
    @inlinable final var wantsValue: Bool { demand.count > 0 || overdraws }
    /// Whether a source that can wait should read a value now. If it is only paused, it will hear a request for nothing.
    @usableFromInline final var mayRead: Bool { demand.count > 0 && brake?.isOn != true }
    final var brake: Brake? { storedBrake.value }
    @inlinable final var isHolding: Bool { heldCount.value > 0 }
    /// Whether the oldest held value may go out.
    @inlinable final var canDeliver: Bool { demand.balance > -heldCount.value || overdraws && !isClosed }

    @usableFromInline override var status: Status { Status(name, holding: heldCount.value, cause, brake: brake) }

    /// What it waits for, in a monitor's words.
    @usableFromInline var cause: String? {
        if role == .work {
            return demand.count > 0 ? brake?.cause ?? "waits for input" : "is paused until a value is wanted"
        }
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

    /// What it counts as too far behind, if it pauses for its consumers. Nil passes their backlog on to its own sources.
    var concern: Backlog.Concern? { role == .work ? .source(tolerance: Subscribers.Demand.window) : nil }

    /// Delivers what a request has set free.
    @usableFromInline func resumeDelivery() { wake() }

    // MARK: Opening

    @usableFromInline override final func open() {
        guard !hasBegunOpening,
            opening.compareExchange(expected: .notBegun, desired: .underWay, ordering: .acquiring).exchanged
        else { return }
        perform(self, .handOverSubscription)
        opening.store(.done, ordering: .sequentiallyConsistent)
        resumeIfStalled()
    }

    @usableFromInline override final func attach(_ link: Link, to inlet: Inlet, firstDemand: () -> Subscribers.Demand) {
        // The common case of an inner publisher, where the steps can be taken as one.
        if hasBegunOpening, !gate.isHeldByCurrentThread {
            inlet.attach(link: link, requesting: firstDemand())
        } else if inlet.attach(link: link) {
            open()
            request(firstDemand(), from: inlet)
        }
    }

    /// Has `handler` called as `didRequest` is, until the stream is over.
    @usableFromInline final func onRequest(_ handler: @escaping (Junction, Subscribers.Demand) -> Void) {
        release(lock.withLock { isClosed ? nil : exchange(&requestHandler, with: RequestHandler(body: handler)) })
    }

    /// Returns an inlet that is asked for whatever the subscriber asks for, in place of a handler. Call it before opening.
    @usableFromInline final func addForwardingInlet(behind backlog: Backlog? = nil) -> Inlet {
        let inlet = addInlet(behind: backlog)
        forwardingInlet = inlet
        return inlet
    }

    /// Opens a source, which starts its work at the first request.
    @usableFromInline final func open(startingWith start: @escaping () -> Void) {
        let pending = Locked<Job?>(Job(start))
        onRequest { _, _ in pending.exchange(nil)?.body() }
        open()
    }

    // MARK: The subscriber's side

    @usableFromInline override final func request(_ added: Subscribers.Demand) {
        guard added != .none, !isClosed else { return }
        demand.add(added)
        resumeIfStalled()
        didRequest(added)
    }

    @usableFromInline override func mark(_ mark: QueueMark) {
        super.mark(mark)
        resumeIfStalled()
    }

    @usableFromInline override final func heed(_ backlog: Backlog) {
        guard let concern else { return super.heed(backlog) }
        storedBrake.set(Brake(on: backlog, for: concern) { self.didRequest(.none) })
        if isClosed { brake?.detach() }
    }

    @usableFromInline override final func cancel() {
        guard demand.close() else { return }
        stopLinks()
        wake()
    }

    @usableFromInline final func addReturnedDemand(_ added: Subscribers.Demand) {
        demand.add(added)
        didRequest(added)
    }

    // MARK: Holding and ending

    /// Notes values that are held from the start, before anybody else can reach the junction.
    @usableFromInline final func startHolding(_ count: Int) {
        heldCount.add(count)
        demand.spend(count)
        isStalled.store(true, ordering: .relaxed)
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

    private func resumeIfStalled() {
        if isStalled.load(ordering: .sequentiallyConsistent), isStalled.exchange(false, ordering: .acquiring) {
            resumeDelivery()
        }
    }

    override final func drain() {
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
        brake?.detach()
        release(lock.withLock { (requestHandler.take(), forwardingInlet.take()) })
    }
}
