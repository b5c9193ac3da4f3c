import Synchronization

/// Holds the subscription to one upstream, and remembers the mark, requests and a cancel that come before it does.
@usableFromInline class Inlet: Link, @unchecked Sendable {
    /// It is `probing` while a `ForeignSubscription` finds out whether its source can wait.
    @usableFromInline @frozen enum Phase: UInt8, AtomicRepresentable, Sendable {
        case attached, waiting, probing, closed
    }

    /// What an inlet does about its subscriber's mark and backlog.
    @usableFromInline @frozen enum Rule {
        case pass
        /// Keeps the mark from the upstream, whose values are bounded here or are not the ones that are published.
        case end
        /// Keeps both from it, since pausing it would change which values are published.
        case apart
    }

    /// Guards the four variables below it, and every change of `phase`.
    @usableFromInline let lock = Lock()
    @usableFromInline @exclusivity(unchecked) final var upstream: Link?
    /// What was requested before the subscription came. Afterwards, only whether that is everything matters.
    @exclusivity(unchecked) private var requested = Subscribers.Demand.none
    @exclusivity(unchecked) private var sentMark: QueueMark?
    @exclusivity(unchecked) private var backlog: Backlog?
    private let rule: Rule
    @usableFromInline let phase = Atomic(Phase.waiting)

    /// Requested minus used, for a step that keeps a window. What guards that step's state guards this.
    @usableFromInline @exclusivity(unchecked) final var credit = 0

    /// `backlog` is the step's own, which goes in front of its subscriber's.
    @usableFromInline init(_ rule: Rule = .pass, behind backlog: Backlog? = nil) {
        (self.rule, self.backlog) = (rule, backlog)
    }

    /// Whether it was cancelled or its upstream has completed. Whatever arrives after that is ignored.
    @inlinable @inline(__always) final var isClosed: Bool { phase.load(ordering: .relaxed) == .closed }
    @inlinable final var isWaiting: Bool { phase.load(ordering: .relaxed) == .waiting }
    @usableFromInline override var isOver: Bool { isClosed }
    @usableFromInline override final var sourceKind: SourceKind { source?.sourceKind ?? .hasty }
    @usableFromInline override final var startsOver: Bool? {
        rule == .apart ? nil : source.map { $0.startsOver == true }
    }
    @usableFromInline override var takesBack: Bool { source?.takesBack == true }
    @usableFromInline override final var sources: [any Inspectable] { isClosed ? [] : source.map { [$0] } ?? [] }
    /// Whether all its sources are sequences or constants, which can be read at no cost to anything outside.
    final var isSequence: Bool { sourceKind == .free && startsOver == true }
    final var passesMark: Bool { rule == .pass }
    final var source: Link? { lock.withLock { upstream } }

    /// Call it for each value. Returns false if the value must be ignored.
    @inlinable @inline(__always) final func admitsValue() -> Bool {
        phase.load(ordering: .relaxed) == .attached || admitsUnusualValue()
    }

    // MARK: The window

    /// Counts a value that has been used or dropped, whether or not it had been requested.
    @inlinable final func noteUse() { if credit != .max { credit &-= 1 } }

    /// Returns what to request so that `window` values are in hand or on their way, unless no more than `gap` are missing.
    @inlinable final func topUp(to window: Int, tolerating gap: Int = 0) -> Subscribers.Demand {
        guard credit < window, window == .max || credit &+ gap < window else { return .none }
        defer { credit = window }
        return Subscribers.Demand(saturating: UInt(bitPattern: window &- credit), overflow: window == .max)
    }

    // MARK: Signals

    /// Keeps `subscription`, and sends it the mark if there is one, and then `demand` and all that was requested so far.
    ///
    /// A second or late subscription is cancelled instead, and the result is false.
    @discardableResult @inlinable @inline(__always)
    final func attach(_ subscription: any Subscription, requesting demand: Subscribers.Demand = .none) -> Bool {
        attach(link: .to(subscription), requesting: demand)
    }

    @discardableResult @usableFromInline
    final func attach(link: Link, requesting demand: Subscribers.Demand = .none) -> Bool {
        lock.lock()
        guard phase.load(ordering: .relaxed) == .waiting else {
            lock.unlock()
            link.cancel()
            return false
        }
        upstream = link
        requested += demand
        let total = requested
        phase.store(.attached, ordering: .relaxed)
        let (mark, backlog) = (sentMark, backlog)
        if mark != nil { startProbing(link) }
        lock.unlock()
        if let backlog { link.heed(backlog) }
        if let mark { link.mark(mark) }
        if total != .none { link.request(total) }
        return true
    }

    @usableFromInline override func request(_ demand: Subscribers.Demand) {
        guard demand != .none else { return }
        lock.lock()
        guard requested != .unlimited else { return lock.unlock() }
        guard let link = upstream else {
            requested += demand
            return lock.unlock()
        }
        if demand == .unlimited { requested = demand }
        lock.unlock()
        link.request(demand)
    }

    @usableFromInline override func mark(_ mark: QueueMark) {
        if rule == .pass { send(mark) }
    }

    /// Marks the upstream, whatever the rule is. Only the first mark counts.
    @usableFromInline final func send(_ mark: QueueMark) {
        let link: Link? = lock.withLock {
            guard sentMark == nil else { return nil }
            sentMark = mark
            if let upstream, !isClosed { startProbing(upstream) }
            return upstream
        }
        link?.mark(mark)
    }

    @usableFromInline override final func heed(_ backlog: Backlog) {
        guard rule != .apart else { return }
        let next: Link? = lock.withLock {
            guard self.backlog == nil else { return self.backlog }
            self.backlog = backlog
            return upstream
        }
        if next !== backlog { next?.heed(backlog) }
    }

    @usableFromInline override final func borrow() -> Job? { takesBack ? source?.borrow() : nil }

    @usableFromInline override final func giveBack() { if takesBack { source?.giveBack() } }

    @usableFromInline override func cancel() { close(cancelling: true) }

    /// Lets go of an upstream that has completed. Returns false if the inlet was closed already.
    @inlinable final func finish() -> Bool { close(cancelling: false) }

    /// Returns false if the inlet was closed already.
    @discardableResult @usableFromInline @inline(__always) final func close(cancelling: Bool) -> Bool {
        guard !isClosed else { return false }
        lock.lock()
        let previous = phase.load(ordering: .relaxed)
        phase.store(.closed, ordering: .relaxed)
        guard let link = exchange(&upstream, with: nil) else {
            lock.unlock()
            return previous != .closed
        }
        // A value may be on its way already, and must find its way back.
        if cancelling, link.takesBack { upstream = link }
        lock.unlock()
        if cancelling {
            link.cancel()
        } else if previous == .probing {
            (link as? ForeignSubscription)?.noteCompletion()
        }
        return previous != .closed
    }

    @usableFromInline final func admitsUnusualValue() -> Bool {
        guard phase.load(ordering: .relaxed) == .probing else {
            guard isClosed else { return true }
            source?.giveBack()
            return false
        }
        lock.withLock {
            if (upstream as? ForeignSubscription)?.noteValue() == false { phase.store(.attached, ordering: .relaxed) }
        }
        return true
    }

    /// Call it under the lock. The probe must be ready before another thread can request.
    ///
    /// A loop does not probe, since it would ask everything of a source that is only slow to answer.
    private func startProbing(_ link: Link) {
        guard type(of: link) == ForeignSubscription.self, sentMark?.keeper != .loop else { return }
        link.mark(QueueMark())
        phase.store(.probing, ordering: .relaxed)
    }
}
