// Apple's Dispatch and Foundation make schedulers of these three for Combine. Stream's conformances use their types and
// methods, and add only the repeating `schedule`, whose result differs.
#if canImport(Combine)
    import Combine
    import Dispatch
    import Foundation

    extension DispatchQueue.SchedulerTimeType.Stride: SchedulerTimeIntervalConvertible {}
    extension RunLoop.SchedulerTimeType.Stride: SchedulerTimeIntervalConvertible {}
    extension OperationQueue.SchedulerTimeType.Stride: SchedulerTimeIntervalConvertible {}

    // It is a count of nanoseconds. Without this, no publisher that waits on a queue would be `Sendable`.
    extension DispatchQueue.SchedulerTimeType.Stride: @retroactive @unchecked Sendable {}

    // Both protocols offer this short form, so a call would be ambiguous without a closer match.
    extension Scheduler where Self: Combine::Scheduler {
        /// Runs `action` as soon as it can.
        @preconcurrency public func schedule(_ action: @escaping @Sendable () -> Void) {
            schedule(options: nil, action)
        }
    }
#endif
