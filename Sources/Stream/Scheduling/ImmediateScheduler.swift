/// A scheduler that runs every action at once on the calling thread, whatever its date. Its clock stands still.
public struct ImmediateScheduler: Scheduler, Sendable {
    /// A point on its clock.
    public typealias SchedulerTimeType = SchedulerInstant
    /// It has no options.
    public typealias SchedulerOptions = Never

    /// The only instance.
    public static let shared = ImmediateScheduler()

    private init() {}

    /// Always the origin.
    public var now: SchedulerInstant { SchedulerInstant() }

    /// Always zero.
    public var minimumTolerance: SchedulerDuration { .zero }

    /// Runs `action` now.
    public func schedule(options: Never?, _ action: @escaping () -> Void) { action() }

    /// Runs `action` now.
    public func schedule(
        after date: SchedulerInstant, tolerance: SchedulerDuration, options: Never?, _ action: @escaping () -> Void
    ) {
        action()
    }

    /// Runs `action` now, once.
    public func schedule(
        after date: SchedulerInstant, interval: SchedulerDuration, tolerance: SchedulerDuration, options: Never?,
        _ action: @escaping () -> Void
    ) -> any Cancellable {
        action()
        return Subscriptions.empty
    }
}
