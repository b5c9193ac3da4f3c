extension Publisher {
    /// Subscribes again after a failure, on `scheduler`, when and for as long as `policy` says.
    ///
    /// A value resets the count of failures that `maximumRetries` caps, so a source that recovers starts again from
    /// the shortest wait. `RetryPolicy.limitingAttempts(to:)` caps the attempts in all.
    ///
    /// `onRetry` hears of each failure that will be retried, before the wait begins. Its `attempt` counts this
    /// subscriber's retries from 1.
    ///
    /// - Demand: passed on unchanged. Each attempt gets what is still unmet.
    @_disfavoredOverload @preconcurrency @inlinable public func retry<S: Scheduler>(
        _ policy: RetryPolicy, scheduler: S,
        onRetry: (@Sendable (_ error: Failure, _ attempt: Int, _ wait: Duration) -> Void)? = nil
    ) -> StreamPublishers.RetryWithPolicy<Self, S> where Output: Sendable {
        StreamPublishers.RetryWithPolicy(upstream: self, policy: policy, scheduler: scheduler, onRetry: onRetry)
    }
}

extension StreamPublishers {
    /// The result of `retry(_:scheduler:onRetry:)`.
    public struct RetryWithPolicy<Upstream: Publisher, Context: Scheduler>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        @usableFromInline let upstream: Upstream
        @usableFromInline let policy: RetryPolicy
        @usableFromInline let scheduler: Context
        @usableFromInline let onRetry: (@Sendable (Failure, Int, Duration) -> Void)?

        @inlinable init(
            upstream: Upstream, policy: RetryPolicy, scheduler: Context,
            onRetry: (@Sendable (Failure, Int, Duration) -> Void)?
        ) {
            self.upstream = upstream
            self.policy = policy
            self.scheduler = scheduler
            self.onRetry = onRetry
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let switcher = Switcher("retry", receiver: .wrapping(subscriber))
            Backoff(policy, on: scheduler, endingWith: switcher)
                .follow(upstream, with: switcher, repeatsAfter: { $0.error != nil }, onRetry: onRetry)
        }
    }
}

extension StreamPublishers.RetryWithPolicy: Sendable where Upstream: Sendable, Context: Sendable {}
