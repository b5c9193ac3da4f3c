/// A unit of time that a scheduler counts in.
public protocol SchedulerTimeIntervalConvertible {
    /// An interval in whole seconds.
    static func seconds(_ s: Int) -> Self
    /// An interval in seconds.
    static func seconds(_ s: Double) -> Self
    /// An interval in milliseconds.
    static func milliseconds(_ ms: Int) -> Self
    /// An interval in microseconds.
    static func microseconds(_ us: Int) -> Self
    /// An interval in nanoseconds.
    static func nanoseconds(_ ns: Int) -> Self
}

/// A place to run actions, and a clock to time them by.
public protocol Scheduler<SchedulerTimeType> {
    /// A point on the scheduler's clock.
    associatedtype SchedulerTimeType: Strideable where SchedulerTimeType.Stride: SchedulerTimeIntervalConvertible
    /// The settings that an action can carry.
    associatedtype SchedulerOptions

    /// The current time.
    var now: SchedulerTimeType { get }

    /// The least tolerance that the scheduler can keep to.
    var minimumTolerance: SchedulerTimeType.Stride { get }

    /// Runs `action` as soon as it can.
    func schedule(options: SchedulerOptions?, _ action: @escaping () -> Void)

    /// Runs `action` once, at `date` or up to `tolerance` later.
    func schedule(
        after date: SchedulerTimeType, tolerance: SchedulerTimeType.Stride, options: SchedulerOptions?,
        _ action: @escaping () -> Void)

    /// Runs `action` at `date` and at each `interval` from then, until the result is cancelled or released.
    func schedule(
        after date: SchedulerTimeType, interval: SchedulerTimeType.Stride, tolerance: SchedulerTimeType.Stride,
        options: SchedulerOptions?, _ action: @escaping () -> Void
    ) -> any Cancellable
}

extension Scheduler {
    /// Runs `action` as soon as it can.
    @preconcurrency public func schedule(_ action: @escaping @Sendable () -> Void) {
        schedule(options: nil, action)
    }

    /// Runs `action` once, at `date`.
    @preconcurrency public func schedule(
        after date: SchedulerTimeType, tolerance: SchedulerTimeType.Stride? = nil,
        _ action: @escaping @Sendable () -> Void
    ) {
        schedule(after: date, tolerance: tolerance ?? minimumTolerance, options: nil, action)
    }

    /// Runs `action` at `date` and at each `interval` from then, until the result is cancelled or released.
    @preconcurrency public func schedule(
        after date: SchedulerTimeType, interval: SchedulerTimeType.Stride, tolerance: SchedulerTimeType.Stride? = nil,
        _ action: @escaping @Sendable () -> Void
    ) -> any Cancellable {
        schedule(after: date, interval: interval, tolerance: tolerance ?? minimumTolerance, options: nil, action)
    }
}
