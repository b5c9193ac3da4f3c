import Foundation

// The main run loop is served through the main queue. A running main loop drains that queue, and so does a program with an
// async `main`, in which the loop itself never turns on Linux.
extension RunLoop: Scheduler {
    /// Runs `action` on the run loop at `date` and at each `interval` from then.
    public func schedule(
        after date: SchedulerTimeType, interval: SchedulerTimeType.Stride, tolerance: SchedulerTimeType.Stride,
        options: SchedulerOptions?, _ action: @escaping () -> Void
    ) -> any Cancellable {
        repeatAction(after: date, interval: interval, tolerance: tolerance, mode: .default, action)
    }

    func repeatAction(
        after date: SchedulerTimeType, interval: SchedulerTimeType.Stride, tolerance: SchedulerTimeType.Stride,
        mode: Mode,
        _ action: @escaping () -> Void
    ) -> any Cancellable {
        guard self === RunLoop.main else {
            return AnyCancellable(
                addTimer(at: date, interval: interval, tolerance: tolerance, mode: mode, action).invalidate)
        }
        return DispatchQueue.main.schedule(
            after: date.date.onDispatchClock, interval: .seconds(interval.magnitude),
            tolerance: .seconds(tolerance.magnitude),
            options: nil, action)
    }

    private func addTimer(
        at date: SchedulerTimeType, interval: SchedulerTimeType.Stride?, tolerance: SchedulerTimeType.Stride,
        mode: Mode,
        _ action: @escaping () -> Void
    ) -> Timer {
        let timer = Timer(
            fire: date.date, interval: interval?.magnitude ?? 0, repeats: interval != nil,
            block: assumingSendable { _ in action() })
        timer.tolerance = tolerance.magnitude
        add(timer, forMode: mode)
        return timer
    }
}

// Beside Combine, Apple's Foundation declares this much itself.
#if !canImport(Combine)
    extension RunLoop {
        /// A point in time.
        public typealias SchedulerTimeType = DateSchedulerTime

        /// A run loop has no options.
        public struct SchedulerOptions: Sendable {}

        /// The current time.
        public var now: DateSchedulerTime { DateSchedulerTime(Date()) }

        /// Zero.
        public var minimumTolerance: DateSchedulerTime.Stride { .zero }

        /// Runs `action` on the run loop.
        public func schedule(options: SchedulerOptions?, _ action: @escaping () -> Void) {
            if self === RunLoop.main { return DispatchQueue.main.schedule(options: nil, action) }
            perform(assumingSendable(action))
            // A block does not wake a sleeping loop, but a timer does.
            add(Timer(timeInterval: 0, repeats: false) { _ in }, forMode: .default)
        }

        /// Runs `action` on the run loop at `date`.
        public func schedule(
            after date: DateSchedulerTime, tolerance: DateSchedulerTime.Stride, options: SchedulerOptions?,
            _ action: @escaping () -> Void
        ) {
            if self === RunLoop.main {
                return DispatchQueue.main.schedule(
                    after: date.date.onDispatchClock, tolerance: .seconds(tolerance.magnitude), options: nil, action)
            }
            _ = addTimer(at: date, interval: nil, tolerance: tolerance, mode: .default, action)
        }
    }
#endif
