extension Publisher {
    /// Subscribes again after a failure, on `scheduler`, when and for as long as `policy` says.
    ///
    /// A value resets the count of failures, so a source that recovers starts again from the shortest wait.
    ///
    /// - Demand: passed on unchanged. Each attempt gets what is still unmet.
    @preconcurrency public func retry<S: Scheduler>(_ policy: RetryPolicy, scheduler: S)
        -> Publishers.RetryWithPolicy<Self, S> where Output: Sendable
    {
        Publishers.RetryWithPolicy(upstream: self, policy: policy, scheduler: scheduler)
    }
}

extension Publishers {
    /// The result of `retry(_:scheduler:)`.
    public struct RetryWithPolicy<Upstream: Publisher, Context: Scheduler>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        let upstream: Upstream
        let policy: RetryPolicy
        let scheduler: Context

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let switcher: Switcher<Output, Failure> = Switcher(subscriber)
            switcher.open()
            attempt(with: switcher, alarm: Alarm(on: scheduler, endingWith: switcher.outlet.inlets), failures: 0)
        }

        private func attempt(with switcher: Switcher<Output, Failure>, alarm: Alarm<Context>, failures: Int) {
            let failures: Cell<Int> = Cell(failures)
            let counted: Filter<Upstream> = upstream.filter { _ in
                failures.value = 0
                return true
            }
            switcher.inLoop {
                switcher.follow(counted) { completion in
                    guard let error: Failure = completion.error,
                        let delay: Double = policy.delay(beforeRetry: failures.value + 1, after: error)
                    else { return switcher.outlet.send(completion: completion) }
                    alarm.set(after: .seconds(delay)) {
                        attempt(with: switcher, alarm: alarm, failures: failures.value + 1)
                    }
                }
            }
        }
    }
}

extension Publishers.RetryWithPolicy: Sendable where Upstream: Sendable, Context: Sendable {}
