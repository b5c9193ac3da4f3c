import Synchronization

/// Makes a cancel one step, for those that must not see it half done.
enum Cancellation {
    /// Cancelling the slow branch of a `broadcast` sets the source free for the other branch, which is about to be
    /// cancelled too. An endless source would never let that happen, so it is told only after the last of them.
    static let sharedSources = Postponement()
    /// These run later still, once the shared sources have been cancelled in their turn.
    static let checks = Postponement()

    private static let isWatched = Atomic(false)
    private static let travelling = Atomic(0)

    /// Whether any thread has a cancel that has departed and not arrived.
    static var isTravelling: Bool { travelling.load(ordering: .sequentiallyConsistent) > 0 }

    /// Call it when making something that will postpone jobs. Until then, a cancel pays for none of this.
    static func watch() { isWatched.store(true, ordering: .relaxed) }

    /// Starts a cancel that has values dropped before their source has heard of it. Call `arrive` if it returns true.
    ///
    /// It takes no closure, whose frames would halve how deep a pipeline may be.
    @inline(__always) static func depart() -> Bool {
        guard isWatched.load(ordering: .relaxed), checks.begin() else { return false }
        travelling.add(1, ordering: .sequentiallyConsistent)
        return true
    }

    static func arrive() {
        travelling.subtract(1, ordering: .sequentiallyConsistent)
        checks.end()
    }

    /// For the cancel of several links.
    @inline(__always) static func asOneStep(_ cancelAll: () -> Void) {
        let (hasDeparted, isOutermost) = (depart(), isWatched.load(ordering: .relaxed) && sharedSources.begin())
        cancelAll()
        if isOutermost { sharedSources.end() }
        if hasDeparted { arrive() }
    }
}

/// Jobs that wait for the end of something that their thread is doing.
struct Postponement: @unchecked Sendable {
    private static let idle: UInt = 0
    private static let underWay: UInt = 1
    private static let hasJobs: UInt = 2

    // Both guard themselves.
    private let state = ThreadLocalWord()
    private let jobs = Locked<[UInt: [Job]]>([:])

    /// Call `end` if it returns true, which it does unless this thread has begun already.
    func begin() -> Bool {
        guard state.value == Self.idle else { return false }
        state.value = Self.underWay
        return true
    }

    func end() {
        let hasJobs = state.value == Self.hasJobs
        state.value = Self.idle
        if hasJobs { for job in jobs.withLock({ $0.removeValue(forKey: currentThread()) }) ?? [] { job.body() } }
    }

    /// Runs `job` now, or at the `end` of what this thread has begun.
    func run(_ job: Job) {
        guard state.value != Self.idle else { return job.body() }
        state.value = Self.hasJobs
        jobs.withLock { $0[currentThread(), default: []].append(job) }
    }
}
