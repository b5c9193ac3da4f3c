/// A timer that goes off once, and can be set again or switched off from any thread.
///
/// Its lock guards the state, and schedulers take actions from any thread.
final class Alarm<Context: Scheduler>: @unchecked Sendable {
    private struct State {
        var setting: Int = 0
        var timer: (any Cancellable)?
        var isCancelled: Bool = false
    }

    private let scheduler: Context
    private let tolerance: Context.SchedulerTimeType.Stride
    private let options: Context.SchedulerOptions?
    private let state: Locked<State> = Locked(State())

    /// The alarm is cancelled when `inlets` closes.
    init(
        on scheduler: Context, tolerance: Context.SchedulerTimeType.Stride? = nil,
        options: Context.SchedulerOptions? = nil,
        endingWith inlets: InletSet
    ) {
        self.scheduler = scheduler
        self.tolerance = tolerance ?? scheduler.minimumTolerance
        self.options = options
        inlets.onClose { self.cancel() }
    }

    func set(after delay: Context.SchedulerTimeType.Stride, _ action: @escaping () -> Void) {
        set(at: scheduler.now.advanced(by: delay), action)
    }

    /// Replaces the earlier setting. Do not call it under a lock: some schedulers run `action` before this returns.
    func set(at date: Context.SchedulerTimeType, _ action: @escaping () -> Void) {
        guard let setting: Int = advance(from: nil) else { return }
        // Only a scheduler's repeating timer can be cancelled, so this is one that never gets to repeat.
        let timer: any Cancellable = scheduler.schedule(
            after: date, interval: .seconds(3600), tolerance: tolerance, options: options
        ) {
            if self.advance(from: setting) != nil { action() }
        }
        let isCurrent: Bool = state.withLock { state in
            if state.setting == setting { state.timer = timer }
            return state.setting == setting
        }
        if !isCurrent { timer.cancel() }
    }

    /// Switches it off for good.
    func cancel() {
        state.withLock { $0.isCancelled = true }
        _ = advance(from: nil)
    }

    /// Ends the current setting, provided it is `expected` or that is nil. Returns the next one if it may be used.
    private func advance(from expected: Int?) -> Int? {
        let (next, timer): (Int?, (any Cancellable)?) = state.withLock { state in
            guard expected ?? state.setting == state.setting else { return (nil, nil) }
            state.setting += 1
            return (state.isCancelled ? nil : state.setting, state.timer.take())
        }
        timer?.cancel()
        return next
    }
}
