extension Publisher {
    /// Subscribes again after a finish, when and for as long as `policy` says. A value resets its waits, as for `retry`.
    ///
    /// - Demand: passed on unchanged. Each round gets what is still unmet.
    /// - Completion: finishes when the policy gives up. A failure is passed on.
    @_disfavoredOverload @inlinable public func repeating(_ policy: RetryPolicy) -> AnyPublisher<Output, Failure>
    where Output: Sendable {
        AnyPublisher(attach: { subscriber in
            let switcher = Switcher("repeating", receiver: subscriber.receiver)
            Backoff(policy, on: AnyScheduler.standard(), endingWith: switcher)
                .follow(self, with: switcher, repeatsAfter: { $0.error == nil }, onRetry: nil)
        })
    }
}
