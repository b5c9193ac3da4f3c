/// Makes the cancel of several links one step, for a source that they share.
///
/// Cancelling the slow branch of a `broadcast` sets the source free for the other branch, which is about to be cancelled
/// too. An endless source would never let that happen, so it is told only after the last of them.
enum Cancellation {
    private static let idle: UInt = 0
    private static let underWay: UInt = 1
    private static let hasDeferred: UInt = 2

    private static let state = ThreadLocalWord()
    private static let deferred = Locked<[UInt: [Job]]>([:])

    static func asOneStep(_ cancelAll: () -> Void) {
        guard state.value == idle else { return cancelAll() }
        state.value = underWay
        cancelAll()
        let hasJobs = state.value == hasDeferred
        state.value = idle
        guard hasJobs else { return }
        for job in deferred.withLock({ $0.removeValue(forKey: currentThread()) }) ?? [] { job.body() }
    }

    /// Runs `job` now, or at the end of the step that this thread is in.
    static func afterwards(_ job: Job) {
        guard state.value != idle else { return job.body() }
        state.value = hasDeferred
        deferred.withLock { $0[currentThread(), default: []].append(job) }
    }
}
