/// The waits of one subscription. Its attempts come one after another, so only the alarm's action needs a lock.
@usableFromInline final class Backoff<Context: Scheduler> {
    @usableFromInline @exclusivity(unchecked) var failures = RetryPolicy.Failures()
    private let policy: RetryPolicy
    private let scheduler: Context
    private let retry = Locked<Job?>(nil)
    private let alarm: Alarm<Context>

    @usableFromInline init(_ policy: RetryPolicy, on scheduler: Context, endingWith owner: LinkSet) {
        self.policy = policy
        self.scheduler = scheduler
        alarm = Alarm(on: scheduler, endingWith: owner) { [retry] _, _ in retry.exchange(nil)?.body() }
        owner.describe { [retry] in Status(nil, retry.withLock { $0 == nil } ? nil : "waits to retry") }
        owner.onClose { [retry] in retry.exchange(nil) }
    }

    /// Follows `upstream`, and again after each completion of the kind that `repeatsAfter` picks, until the policy gives up.
    @inlinable func follow<Upstream: Publisher>(
        _ upstream: Upstream, with switcher: Switcher<Upstream.Output, Upstream.Failure>,
        repeatsAfter: @escaping (Subscribers.Completion<Upstream.Failure>) -> Bool,
        onRetry: ((Upstream.Failure, Int, Duration) -> Void)?
    ) {
        let counted = Publishers.Map(
            upstream: upstream,
            transform: assumingSendable { value in
                self.failures.inARow = 0
                return value
            })
        switcher.follow(counted) { [self] completion in
            guard repeatsAfter(completion), let (number, delay) = nextRetry(after: completion.error) else {
                return switcher.send(completion: completion)
            }
            if let error = completion.error { onRetry?(error, number, delay) }
            wait(for: delay) {
                switcher.restart { self.follow(upstream, with: $0, repeatsAfter: repeatsAfter, onRetry: onRetry) }
            }
        }
    }

    /// Returns nil if the policy gives up.
    @usableFromInline func nextRetry(after error: (any Error)?) -> (number: Int, delay: Duration)? {
        policy.delay(after: error, counting: &failures).map { (failures.inAll, Duration(clampingSeconds: $0)) }
    }

    @usableFromInline func wait(for delay: Duration, then action: @escaping () -> Void) {
        retry.exchange(Job(action))
        alarm.ring(by: scheduler.now.advanced(by: delay.stride()))
        // The job holds this object, and a cancel may have come just before it was stored.
        if alarm.isOver { retry.exchange(nil) }
    }
}
