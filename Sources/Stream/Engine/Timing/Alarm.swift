/// The one timer of a subscription.
///
/// A step keeps its own deadline, and moves it for each value at no cost. It asks the alarm to ring by then; when that
/// rings early, because the deadline has moved, it asks again. The lock guards the state.
@_fixed_layout @usableFromInline final class Alarm<Context: Scheduler>: TypedLink, @unchecked Sendable {
    @usableFromInline typealias Time = Context.SchedulerTimeType
    @usableFromInline typealias Action = Callback<(alarm: Alarm, time: Time)>

    @usableFromInline let scheduler: Context
    @usableFromInline let tolerance: Time.Stride
    @usableFromInline let options: Context.SchedulerOptions?
    @usableFromInline let lock = Lock()
    /// When it will ring, if it is set.
    @usableFromInline @exclusivity(unchecked) var date: Time?
    @usableFromInline @exclusivity(unchecked) var setting = 0
    @usableFromInline @exclusivity(unchecked) var timer: (any Cancellable)?
    /// Nil once cancelled.
    @usableFromInline @exclusivity(unchecked) var action: Action?

    /// `action` runs on the scheduler, with the time that has been reached. The alarm is cancelled with `owner`.
    @inlinable init(
        on scheduler: Context, tolerance: Time.Stride? = nil, options: Context.SchedulerOptions? = nil,
        endingWith owner: LinkSet, action: @escaping (Alarm, Time) -> Void
    ) {
        self.scheduler = scheduler
        self.tolerance = tolerance ?? scheduler.minimumTolerance
        self.options = options
        self.action = Callback { action($0.alarm, $0.time) }
        super.init { own($0, as: Alarm.self).switchOff() }
        owner.add(self)
    }

    /// Rings at `deadline`, unless it is set to ring sooner. Not under a lock: some schedulers ring before this returns.
    @inlinable func ring(by deadline: Time) {
        if lock.withLock({ date.map { $0 > deadline } ?? true }) { set(for: deadline) }
    }

    @inlinable func switchOff() {
        let (timer, action) = lock.withLock {
            setting += 1
            return (self.timer.take(), self.action.take())
        }
        timer?.cancel()
        release(action)
    }

    @inlinable @inline(never) func set(for deadline: Time) {
        let (setting, replaced): (Int?, (any Cancellable)?) = lock.withLock {
            guard action != nil, date.map({ $0 > deadline }) ?? true else { return (nil, nil) }
            date = deadline
            self.setting += 1
            return (self.setting, self.timer.take())
        }
        replaced?.cancel()
        guard let setting else { return }
        // Only a scheduler's repeating timer can be cancelled, so this is one that never gets to repeat.
        let timer = scheduler.schedule(
            after: deadline, interval: .seconds(3600), tolerance: tolerance, options: options
        ) {
            self.fire(setting, setFor: deadline)
        }
        let isCurrent = lock.withLock {
            if self.setting == setting { self.timer = timer }
            return self.setting == setting
        }
        if !isCurrent { timer.cancel() }
    }

    @inlinable func fire(_ expected: Int, setFor deadline: Time) {
        let (timer, action): ((any Cancellable)?, Action?) = lock.withLock {
            guard setting == expected else { return (nil, nil) }
            setting += 1
            date = nil
            return (self.timer.take(), self.action)
        }
        timer?.cancel()
        // A scheduler's clock may lag behind its timers, or stand still.
        action?.body((self, max(deadline, scheduler.now)))
    }
}
