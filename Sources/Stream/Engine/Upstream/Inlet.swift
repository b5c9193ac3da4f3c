import Synchronization

/// What an inlet does about the mark.
@usableFromInline @frozen enum MarkRule {
    /// Passes on the subscriber's.
    case pass
    /// Keeps it from the upstream, whose values are bounded here or are not the ones that are published.
    case end
    /// Sends one of its own: its step queues.
    case send
}

/// Holds the subscription to one upstream, and remembers the mark, requests and a cancel that come before it does.
@usableFromInline class Inlet: Link, @unchecked Sendable {
    @usableFromInline @frozen enum Phase: UInt8, AtomicRepresentable, Sendable {
        case attached, waiting, probing, closed
    }

    /// Guards the three properties below it, and every change of `phase`.
    @usableFromInline let lock = Lock()
    @exclusivity(unchecked) private var upstream: Link?
    /// What was requested before the subscription came. Afterwards, only whether that is everything matters.
    @exclusivity(unchecked) private var requested = Subscribers.Demand.none
    @exclusivity(unchecked) private var rule: MarkRule
    @usableFromInline let phase = Atomic(Phase.waiting)

    /// The values that were asked for and have not come, where a junction counts them. Its gate guards this.
    @usableFromInline @exclusivity(unchecked) final var onOrder = 0
    /// The requests that a junction is holding back. Its gate guards this.
    @exclusivity(unchecked) final var withheld = 0

    @usableFromInline init(_ rule: MarkRule = .pass) {
        self.rule = rule
    }

    /// Whether it was cancelled or its upstream has completed. Whatever arrives after that is ignored.
    @inlinable final var isClosed: Bool { phase.load(ordering: .relaxed) == .closed }
    @inlinable final var isWaiting: Bool { phase.load(ordering: .relaxed) == .waiting }
    @usableFromInline override var isOver: Bool { isClosed }

    /// Call it for each value. Returns false if the value must be ignored.
    @inlinable @inline(__always) final func admitsValue() -> Bool {
        phase.load(ordering: .relaxed) == .attached || admitsUnusualValue()
    }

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
        let isMarked = rule == .send
        upstream = link
        requested += demand
        let total = requested
        phase.store(.attached, ordering: .relaxed)
        if isMarked { startProbing(link) }
        lock.unlock()
        if isMarked { link.mark() }
        if total != .none { link.request(total) }
        return true
    }

    @usableFromInline override func request(_ demand: Subscribers.Demand) {
        guard demand != .none else { return }
        lock.lock()
        guard requested != .unlimited else { return lock.unlock() }
        let link = upstream
        if link == nil || demand == .unlimited { requested += demand }
        lock.unlock()
        link?.request(demand)
    }

    @usableFromInline override func mark() {
        let link: Link? = lock.withLock {
            guard rule == .pass else { return nil }
            rule = .send
            if let upstream { startProbing(upstream) }
            return upstream
        }
        link?.mark()
    }

    @usableFromInline override func cancel() { close(cancelling: true) }

    /// Lets go of an upstream that has completed. Returns false if the inlet was closed already.
    @inlinable final func finish() -> Bool { close(cancelling: false) }

    /// Returns false if the inlet was closed already.
    @discardableResult @usableFromInline final func close(cancelling: Bool) -> Bool {
        guard !isClosed else { return false }
        lock.lock()
        let previous = phase.exchange(.closed, ordering: .relaxed)
        let link = upstream.take()
        lock.unlock()
        if cancelling {
            link?.cancel()
        } else if previous == .probing {
            (link as? ForeignSubscription)?.noteCompletion()
        }
        return previous != .closed
    }

    /// Makes a closed inlet, which nobody else refers to, as good as new.
    final func reopen(_ rule: MarkRule) {
        lock.lock()
        self.rule = rule
        (requested, onOrder) = (.none, 0)
        phase.store(.waiting, ordering: .relaxed)
        lock.unlock()
    }

    @usableFromInline final func admitsUnusualValue() -> Bool {
        guard phase.load(ordering: .relaxed) == .probing else { return !isClosed }
        lock.withLock {
            guard let foreign = upstream, !unsafeDowncast(foreign, to: ForeignSubscription.self).noteValue() else {
                return
            }
            phase.store(.attached, ordering: .relaxed)
        }
        return true
    }

    /// Call it under the lock. The probe must be ready before another thread can request.
    private func startProbing(_ link: Link) {
        guard type(of: link) == ForeignSubscription.self else { return }
        link.mark()
        phase.store(.probing, ordering: .relaxed)
    }
}
