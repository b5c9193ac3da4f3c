import Synchronization

/// The part of a subject that does not depend on its types: who listens, in what order things happen, and who feeds it.
///
/// The members are a list behind the gate, which a sender walks with no lock. A new one waits among the newcomers until
/// the next delivery. A nested send, or a cancel that finds the gate taken, is deferred, and the owner does it before it leaves.
@usableFromInline class Audience: Inspectable, @unchecked Sendable {
    /// Something for the gate's owner to do, once the newcomers up to the number `admitting` are members.
    @usableFromInline typealias Deferred = (job: Job, admitting: Int)

    @usableFromInline let role: Role
    @usableFromInline let gate = Gate()
    @usableFromInline @exclusivity(unchecked) final var members = MemberList()
    @usableFromInline let hasNewcomers = Atomic(false)

    /// Guards the variables below, and a subclass's.
    @usableFromInline let lock = Lock()
    @usableFromInline @exclusivity(unchecked) final var deferred = ShortQueue<Deferred>()
    @usableFromInline @exclusivity(unchecked) final var isCompleted = false
    @exclusivity(unchecked) private var newcomers = MemberList()
    @exclusivity(unchecked) private var enrolledCount = 0
    @exclusivity(unchecked) private var upstreams: LinkSet?
    @exclusivity(unchecked) private var backlogs: SharedBacklog?
    private let hasStartedUpstreams: Atomic<Bool>

    @usableFromInline init(role: Role, startsUpstreams: Bool) {
        self.role = role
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
    /// deferred work, unless `admit` has refused.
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
        let isNow = isAdmitted && ownsGate && deferred.isEmpty
        if isNow { admitNewcomers() } else if isAdmitted { deferDelivery(later()) }
        lock.unlock()
        return isNow
    }

    @inlinable @inline(__always) final func leave() {
        if !gate.leaveIfUndisturbed() { drainAndLeave() }
    }

    /// Call it under the lock.
    @usableFromInline final func deferDelivery(_ work: @escaping () -> Void) {
        deferred.append((Job(work), enrolledCount))
    }

    @usableFromInline @inline(never) final func drainAndLeave() {
        gate.leave { while let job = takeDeferred() { NestedSend.delivering(job.body) } }
    }

    private func takeDeferred() -> Job? {
        lock.withLock {
            guard let (job, admitting) = deferred.popFirst() else { return nil }
            admitNewcomers(upTo: admitting)
            return job
        }
    }

    // MARK: Members

    /// Adds `member`, or completes it if it is too late. `catchUp` runs under the lock either way, and nothing is missed.
    @usableFromInline final func enrol(_ member: SubjectSubscription, catchUp: () -> Void = {}) {
        lock.lock()
        catchUp()
        backlogs?.noteSubscriber()
        let isLate = isCompleted
        if !isLate {
            enrolledCount += 1
            member.newcomerNumber = enrolledCount
            newcomers.append(member)
            hasNewcomers.store(true, ordering: .relaxed)
        }
        lock.unlock()
        if isLate { member.completeIfSecond() }
    }

    /// Call it under the lock, as the owner of the gate.
    @usableFromInline final func admitNewcomers(upTo number: Int = .max) {
        while let member = newcomers.first?.member, member.newcomerNumber <= number {
            member.newcomerNumber = 0
            newcomers.remove(member)
            members.append(member)
        }
        hasNewcomers.store(newcomers.first != nil, ordering: .relaxed)
    }

    /// A newcomer leaves by itself, so that threads which come and go cannot keep a sender busy.
    final func remove(_ member: SubjectSubscription) {
        let isNewcomer = lock.withLock {
            if member.newcomerNumber > 0 { newcomers.remove(member) }
            return member.newcomerNumber > 0
        }
        if !isNewcomer {
            guard gate.enterIfFree() else { return removeLater(member) }
            members.remove(member)
            leave()
        }
        member.leave(completes: false)
    }

    @inline(never) private func removeLater(_ member: SubjectSubscription) {
        let removal = Job {
            self.members.remove(member)
            member.leave(completes: false)
        }
        lock.withLock { deferred.append((removal, 0)) }
        if gate.enterOrNudge() { drainAndLeave() }
    }

    /// Call it as the owner of the gate.
    @usableFromInline final func completeMembers() {
        cancelUpstreams()
        while let member = members.first?.member {
            members.remove(member)
            member.completeIfSecond()
        }
    }

    // MARK: Upstreams

    /// Takes the subscription of a publisher that feeds the subject.
    @usableFromInline final func addUpstream(_ subscription: any Subscription) {
        let link = Link.to(subscription)
        let (set, backlogs): (LinkSet?, Backlog?) = lock.withLock {
            if upstreams == nil, !isCompleted { upstreams = LinkSet() }
            return (upstreams, self.backlogs)
        }
        guard let set else { return link.cancel() }
        if let backlogs { link.heed(backlogs) }
        set.add(link)
        if lock.withLock({ hasStartedUpstreams.load(ordering: .relaxed) && !isCompleted }) { link.request(.unlimited) }
    }

    /// Has the upstreams follow a member's backlog too, for as long as it is a member.
    final func heed(_ backlog: Backlog, of member: SubjectSubscription) {
        // A subscriber does not wait for itself.
        for step in sequence(first: backlog, next: { $0.next }) { step.noteProgress() }
        let (shared, set): (SharedBacklog?, LinkSet?) = lock.withLock {
            guard !member.demand.isClosed else { return (nil, nil) }
            let shared = backlogs ?? SharedBacklog("share", .work)
            member.backlog = shared.follow(backlog)
            return (shared, exchange(&backlogs, with: shared) == nil ? upstreams : nil)
        }
        if let shared { for link in set?.members ?? [] { link.heed(shared) } }
    }

    final func forgetBacklog(of member: SubjectSubscription) {
        guard let own = lock.withLock({ member.backlog.take() }) else { return }
        own.cancel()
        reconsiderPause()
    }

    /// Call it once a member has left, or a new one has made its first request.
    @usableFromInline final func reconsiderPause() { lock.withLock { backlogs }?.wake() }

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
