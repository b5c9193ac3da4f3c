import Synchronization

/// Makes the cancel of several links one step, for those that must not see it half done.
enum Cancellation {
    /// Cancelling the slow branch of a `broadcast` sets the source free for the other branch, which is about to be
    /// cancelled too. An endless source would never let that happen, so it is told only after the last of them.
    static let sharedSources = Postponement()
    /// These run later still, once the shared sources have been cancelled in their turn.
    static let checks = Postponement()

    private static let isWatched = Atomic(false)

    /// Call it when making something that will postpone jobs. Until then, a cancel pays for none of this.
    static func watch() { isWatched.store(true, ordering: .relaxed) }

    @inline(__always) static func asOneStep(_ cancelAll: () -> Void) {
        isWatched.load(ordering: .relaxed) ? checks.during { sharedSources.during(cancelAll) } : cancelAll()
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

    func during(_ body: () -> Void) {
        guard state.value == Self.idle else { return body() }
        state.value = Self.underWay
        body()
        let hasJobs = state.value == Self.hasJobs
        state.value = Self.idle
        guard hasJobs else { return }
        for job in jobs.withLock({ $0.removeValue(forKey: currentThread()) }) ?? [] { job.body() }
    }

    /// Runs `job` now, or when this thread comes out of `during`.
    func run(_ job: Job) {
        guard state.value != Self.idle else { return job.body() }
        state.value = Self.hasJobs
        jobs.withLock { $0[currentThread(), default: []].append(job) }
    }
}
