import Foundation

extension OperationQueue: Scheduler {
    /// Adds `action` as an operation at `date` and at each `interval` from then, unless the last one has yet to end.
    public func schedule(
        after date: SchedulerTimeType, interval: SchedulerTimeType.Stride, tolerance: SchedulerTimeType.Stride,
        options: SchedulerOptions?, _ action: @escaping () -> Void
    ) -> any Cancellable {
        let isBusy = Locked(false)
        let isCancelled = Locked(false)
        let timer: any Cancellable = DispatchQueue.global().schedule(
            after: date.date.onDispatchClock, interval: .seconds(interval.magnitude),
            tolerance: .seconds(tolerance.magnitude), options: nil
        ) {
            guard !isBusy.exchange(true) else { return }
            self.schedule(options: options) {
                if !isCancelled.withLock({ $0 }) { action() }
                isBusy.exchange(false)
            }
        }
        return AnyCancellable {
            isCancelled.exchange(true)
            timer.cancel()
        }
    }
}

// Beside Combine, Apple's Foundation declares this much itself.
#if !canImport(Combine)
    extension OperationQueue {
        /// A point in time.
        public typealias SchedulerTimeType = DateSchedulerTime

        /// An operation queue has no options.
        public struct SchedulerOptions: Sendable {}

        /// The current time.
        public var now: DateSchedulerTime { DateSchedulerTime(Date()) }

        /// Zero.
        public var minimumTolerance: DateSchedulerTime.Stride { .zero }

        /// Runs `action` as an operation.
        public func schedule(options: SchedulerOptions?, _ action: @escaping () -> Void) {
            addOperation(assumingSendable(action))
        }

        /// Adds `action` as an operation at `date`.
        public func schedule(
            after date: DateSchedulerTime, tolerance: DateSchedulerTime.Stride, options: SchedulerOptions?,
            _ action: @escaping () -> Void
        ) {
            DispatchQueue.global().schedule(
                after: date.date.onDispatchClock, tolerance: .seconds(tolerance.magnitude), options: nil
            ) {
                self.schedule(options: options, action)
            }
        }
    }
#endif
