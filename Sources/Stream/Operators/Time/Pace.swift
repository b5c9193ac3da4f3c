extension Publisher {
    /// Publishes every value, on `scheduler`, at least `interval` after the one before. The first goes at once.
    ///
    ///     upstream  -abc----------d|
    ///     pace      -a---b---c----d|
    ///
    /// - Demand: a source that can wait is read at most 32 values ahead. The values of one that cannot are queued without
    ///   limit; put a dropping `buffer` before it to set one.
    /// - Completion: follows the queued values, a failure too.
    @_disfavoredOverload @preconcurrency @inlinable public func pace<S: Scheduler>(
        every interval: S.SchedulerTimeType.Stride, scheduler: S, options: S.SchedulerOptions? = nil
    ) -> AnyPublisher<Output, Failure> where Output: Sendable {
        require(interval >= .zero, "pace needs an interval of zero or more, not \(interval)")
        return AnyPublisher(attach: { subscriber in
            let outlet = ScheduledOutlet(subscriber, on: scheduler, options: options)
            let (inlet, mailbox) = (outlet.addInlet(.end), outlet.addMailbox())
            // A value is taken from the queue only when it can go out, so that a slow subscriber causes no burst.
            let isRested = Locked(true)
            func takeNext() {
                if isRested.withLock({ outlet.demand.count > 0 && exchange(&$0, with: false) }) {
                    inlet.request(.max(1))
                }
            }
            let alarm = Alarm(on: scheduler, options: options, endingWith: outlet) { _, _ in
                isRested.exchange(true)
                takeNext()
            }
            func post(_ event: Subscribers.Event<Output, Failure>) {
                guard mailbox.post(event) else { return }
                outlet.schedule {
                    mailbox.drain { event in
                        let rested = scheduler.now.advanced(by: interval)
                        outlet.withTurn { outlet.emit(event) }
                        alarm.ring(by: rested)
                    }
                }
            }
            outlet.onRequest { _, _ in takeNext() }
            outlet.connect(Queued(self, readAhead: 1, failureWaitsItsTurn: true), through: inlet) { value in
                post(.value(value))
                return .none
            } onCompletion: {
                post(.completion($0))
            }
        })
    }
}
