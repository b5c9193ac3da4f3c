/// A scheduler that keeps time by any `Clock`, and runs its actions in tasks.
///
/// Actions without a date run in order. Each action with a date sleeps in a task of its own.
public struct ClockScheduler<Base: Clock<Duration>>: Scheduler, Sendable {
    /// A point in time, counted from the scheduler's creation.
    public typealias SchedulerTimeType = SchedulerInstant
    /// It has no options.
    public typealias SchedulerOptions = Never

    private actor Runner {}

    private let clock: Base
    private let origin: Base.Instant
    private let runner = Runner()
    private let queue = ActorQueue()

    /// Creates a scheduler on `clock`.
    public init(_ clock: Base) {
        self.clock = clock
        origin = clock.now
    }

    /// The current time.
    public var now: SchedulerInstant { SchedulerInstant(offset: SchedulerDuration(origin.duration(to: clock.now))) }

    /// The clock's resolution.
    public var minimumTolerance: SchedulerDuration { SchedulerDuration(clock.minimumResolution) }

    /// Runs `action` in a task.
    public func schedule(options: Never?, _ action: @escaping () -> Void) { queue.enqueue(on: runner, action) }

    /// Runs `action` at `date`.
    public func schedule(
        after date: SchedulerInstant, tolerance: SchedulerDuration, options: Never?, _ action: @escaping () -> Void
    ) {
        _ = sleep(until: date, repeating: nil, tolerance: tolerance, action)
    }

    /// Runs `action` at `date` and at each `interval` from then, skipping the deadlines that it has missed.
    public func schedule(
        after date: SchedulerInstant, interval: SchedulerDuration, tolerance: SchedulerDuration, options: Never?,
        _ action: @escaping () -> Void
    ) -> any Cancellable {
        require(interval > .zero, "ClockScheduler needs an interval above zero, not \(interval)")
        return AnyCancellable(sleep(until: date, repeating: interval, tolerance: tolerance, action).cancel)
    }

    private func sleep(
        until date: SchedulerInstant, repeating interval: SchedulerDuration?, tolerance: SchedulerDuration,
        _ action: @escaping () -> Void
    ) -> Task<Void, Never> {
        let action: @Sendable () -> Void = assumingSendable(action)
        return Tasks.start {
            var due: SchedulerDuration = date.offset
            while due < .century {
                let deadline = origin.advanced(by: due.duration)
                guard (try? await clock.sleep(until: deadline, tolerance: tolerance.duration)) != nil, !Task.isCancelled
                else { return }
                action()
                guard let interval else { return }
                let missed: Int64 = max(0, (now.offset - due).magnitude) / interval.magnitude
                due += SchedulerDuration(nanoseconds: missed * interval.magnitude) + interval
            }
        }
    }
}
