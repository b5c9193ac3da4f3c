import Synchronization

/// The part of a subject that does not depend on its types: who listens, in what order things happen, and who feeds it.
///
/// The members are a list behind the gate, which a sender walks with no lock. Whatever finds the gate taken and cannot
/// wait (a nested send, a new member, a cancel) joins one backlog, which the owner works off in order.
@usableFromInline class Audience: Inspectable, @unchecked Sendable {
    @usableFromInline let gate = Gate()
    @usableFromInline @exclusivity(unchecked) final var first: ListReference<SubjectSubscription>?
    @exclusivity(unchecked) private var last: ListReference<SubjectSubscription>?

    /// Guards the variables below, and a subclass's.
    @usableFromInline let lock = Lock()
    @usableFromInline @exclusivity(unchecked) final var backlog = ShortQueue<Job>()
    @usableFromInline @exclusivity(unchecked) final var isCompleted = false
    @exclusivity(unchecked) private var upstreams: LinkSet?
    private let hasStartedUpstreams: Atomic<Bool>

    @usableFromInline init(startsUpstreams: Bool) {
        hasStartedUpstreams = Atomic(startsUpstreams)
    }

    @usableFromInline final var status: Status {
        sources.isEmpty ? Status("subject", "waits for a send") : Status("share")
    }
    @usableFromInline final var sources: [any Inspectable] { lock.withLock { upstreams }?.sources ?? [] }

    // MARK: Order

    /// Calls `admit` under the lock, and takes a place in the order of deliveries in the same step.
    ///
    /// Returns true if that place is now: the caller then does its work and calls `leave`. Otherwise `later` makes the
    /// work for the backlog, unless `admit` has refused.
    @inlinable @inline(__always)
    final func takePlace(ownsGate: Bool, admit: () -> Bool, later: () -> () -> Void) -> Bool {
        let isNow = reservePlace(ownsGate: ownsGate, admit: admit, later: later)
        if !isNow, ownsGate || gate.enterOrNudge() { drainAndLeave() }
        return isNow
    }

    /// The first half of `takePlace`, which delivers nothing.
    @inlinable @inline(__always)
    final func reservePlace(ownsGate: Bool, admit: () -> Bool, later: () -> () -> Void) -> Bool {
        lock.lock()
        let isAdmitted = admit()
        let isNow = isAdmitted && ownsGate && backlog.isEmpty
        if isAdmitted && !isNow { addToBacklog(later()) }
        lock.unlock()
        return isNow
    }

    @inlinable @inline(__always) final func leave() {
        if !gate.leaveIfUndisturbed() { drainAndLeave() }
    }

    /// Call it under the lock.
    @usableFromInline final func addToBacklog(_ work: @escaping () -> Void) { backlog.append(Job(work)) }

    @usableFromInline @inline(never) final func drainAndLeave() {
        gate.leave { while let job = lock.withLock({ backlog.popFirst() }) { job.body() } }
    }

    // MARK: Members

    /// Adds `member`, or completes it if it is too late. `catchUp` runs under the lock either way, and nothing is missed.
    @inlinable @inline(__always) final func enrol(_ member: SubjectSubscription, catchUp: () -> Void) {
        var isLate = false
        let isNow = takePlace(ownsGate: gate.enterIfFree()) {
            catchUp()
            isLate = isCompleted
            return !isLate
        } later: {
            laterAppending(member)
        }
        if isNow {
            append(member)
            leave()
        }
        if isLate { member.completeIfSecond() }
    }

    @usableFromInline @inline(never) final func enrol(_ member: SubjectSubscription) { enrol(member) {} }

    /// Out of line, so that the usual path retains nothing for it.
    @usableFromInline @inline(never) final func laterAppending(_ member: SubjectSubscription) -> () -> Void {
        { self.append(member) }
    }

    @usableFromInline final func append(_ member: SubjectSubscription) {
        let reference = ListReference(keeping: member)
        member.previous = last
        if let last { last.visit { $0.next = reference } } else { first = reference }
        last = reference
    }

    /// Takes `member` off the list if it is there. Call it behind the gate.
    @inline(__always) private func unlink(_ member: SubjectSubscription) {
        guard let reference = member.previous?.visit({ $0.next }) ?? first, reference.refers(to: member) else { return }
        let (previous, next) = (member.previous.take(), member.next.take())
        if let previous { previous.visit { $0.next = next } } else { first = next }
        if let next { next.visit { $0.previous = previous } } else { last = previous }
        reference.letGo()
    }

    @inline(__always) final func remove(_ member: SubjectSubscription) {
        guard gate.enterIfFree() else { return removeLater(member) }
        unlink(member)
        leave()
        member.leave(completes: false)
    }

    @inline(never) private func removeLater(_ member: SubjectSubscription) {
        lock.withLock {
            addToBacklog {
                self.unlink(member)
                member.leave(completes: false)
            }
        }
        if gate.enterOrNudge() { drainAndLeave() }
    }

    /// Call it as the owner of the gate.
    @usableFromInline final func completeMembers() {
        cancelUpstreams()
        while let member = first?.member {
            unlink(member)
            member.completeIfSecond()
        }
    }

    // MARK: Upstreams

    /// Takes the subscription of a publisher that feeds the subject.
    @usableFromInline final func addUpstream(_ subscription: any Subscription) {
        let link = Link.to(subscription)
        let set: LinkSet? = lock.withLock {
            if upstreams == nil, !isCompleted { upstreams = LinkSet() }
            return upstreams
        }
        guard let set else { return link.cancel() }
        set.add(link)
        if lock.withLock({ hasStartedUpstreams.load(ordering: .relaxed) && !isCompleted }) { link.request(.unlimited) }
    }

    /// Has every upstream, now and later, asked for everything.
    @inline(__always) final func startUpstreams() {
        if !hasStartedUpstreams.load(ordering: .relaxed) { startUpstreamsOnce() }
    }

    @inline(never) private func startUpstreamsOnce() {
        let set = lock.withLock { hasStartedUpstreams.exchange(true, ordering: .relaxed) ? nil : upstreams }
        for link in set?.members ?? [] { link.request(.unlimited) }
    }

    @usableFromInline final func cancelUpstreams() { lock.withLock { upstreams }?.cancel() }
}
