import Synchronization

/// The tasks of one `asyncMap`, which go from job to job for as long as there is one.
///
/// The first is started by the subscriber and each other by a worker, so all have the subscriber's priority and
/// task-local values. For that, one that takes a job leaves a spare behind. The lock guards the variables.
@_fixed_layout @usableFromInline final class Workers<Job>: Link, @unchecked Sendable {
    /// The handle of one task. The end of the stream cancels it only in a job, since it may be the one to deliver that end.
    @usableFromInline final class Worker: Inlet, @unchecked Sendable {
        @usableFromInline let isInJob = Atomic(false)
        /// Whoever takes the worker off the sleepers resumes it. Moving one would cost several calls of the runtime.
        @usableFromInline @exclusivity(unchecked) var continuation: CheckedContinuation<Bool, Never>?

        @usableFromInline func resume(toGoOn goesOn: Bool) { continuation.take()?.resume(returning: goesOn) }

        @usableFromInline override func cancel() { if isInJob.load(ordering: .relaxed) { super.cancel() } }
    }

    @usableFromInline let limit: Int
    @usableFromInline let owner: LinkSet
    @usableFromInline let lock = Lock()
    @usableFromInline @exclusivity(unchecked) var ready = RingBuffer<Job>()
    @usableFromInline @exclusivity(unchecked) var sleepers: [Worker] = []
    /// Those that have taken a job, and have not asked for the next.
    @usableFromInline @exclusivity(unchecked) var busyCount = 0
    /// Those that are about to look for a job. While there is one, no other is woken.
    @usableFromInline @exclusivity(unchecked) var lookingCount = 1
    /// Whether the step waits for input. Only one worker stays then.
    @usableFromInline @exclusivity(unchecked) var isIdle = false
    /// The whole life of one worker. It is nil once the stream is over.
    @usableFromInline @exclusivity(unchecked) var life: Cell<(Worker) async -> Void>?

    @inlinable init(limit: Int, endingWith owner: LinkSet) {
        (self.limit, self.owner) = (limit, owner)
    }

    /// Starts the first worker. Each runs `life`, which calls `next` until that gives nil.
    @inlinable func start(_ life: @escaping (Worker) async -> Void) {
        self.life = Cell(life)
        owner.add(self)
        startWorker()
    }

    @inlinable func add(_ job: Job) {
        let sleeper = lock.withLock {
            if life != nil { ready.append(job) }
            isIdle = false
            return takeSleeperIfNeeded()
        }
        sleeper?.resume(toGoOn: true)
    }

    /// Says that a worker is through with its job, before it does what may bring the next.
    @inlinable func didFinishJob() { lock.withLock { (busyCount, lookingCount) = (busyCount - 1, lookingCount + 1) } }

    /// Waits for a job. Nil tells the worker to end.
    @inlinable @inline(__always) nonisolated(nonsending) func next(for worker: Worker) async -> Job? {
        // A closure that has cancelled its own task must affect no later value.
        guard !Task.isCancelled else {
            startWorker()
            return nil
        }
        repeat {
            if let job = take(for: worker) { return job }
        } while await withCheckedContinuation({ sleep(worker, until: $0) })
        return nil
    }

    @inlinable func take(for worker: Worker) -> Job? {
        lock.lock()
        guard let job = ready.popFirst() else {
            lock.unlock()
            return nil
        }
        (busyCount, lookingCount) = (busyCount + 1, lookingCount - 1)
        worker.isInJob.store(true, ordering: .relaxed)
        let needsSpare = lookingCount == 0 && sleepers.isEmpty && busyCount < limit
        if needsSpare { lookingCount = 1 }
        let sleeper = takeSleeperIfNeeded()
        lock.unlock()
        sleeper?.resume(toGoOn: true)
        if needsSpare { startWorker() }
        return job
    }

    /// Call it under the lock.
    @inlinable func takeSleeperIfNeeded() -> Worker? {
        guard lookingCount == 0, !ready.isEmpty, let sleeper = sleepers.popLast() else { return nil }
        lookingCount = 1
        return sleeper
    }

    @inlinable func noteIdle() {
        let dismissed: [Worker] = lock.withLock {
            isIdle = true
            guard sleepers.count > 1, let staying = sleepers.popLast() else { return [] }
            return exchange(&sleepers, with: [staying])
        }
        for sleeper in dismissed { sleeper.resume(toGoOn: false) }
    }

    @inlinable func sleep(_ sleeper: Worker, until continuation: CheckedContinuation<Bool, Never>) {
        sleeper.continuation = continuation
        let (hasJob, dismissed): (Bool, [Worker]) = lock.withLock {
            guard ready.isEmpty else { return (true, []) }
            lookingCount -= 1
            guard life != nil else { return (false, [sleeper]) }
            defer { sleepers.append(sleeper) }
            return (false, isIdle && !sleepers.isEmpty ? exchange(&sleepers, with: []) : [])
        }
        if hasJob { sleeper.resume(toGoOn: true) }
        for other in dismissed { other.resume(toGoOn: false) }
    }

    @usableFromInline func startWorker() {
        guard let life = lock.withLock({ life }) else { return }
        let worker = owner.adding(Worker(.apart))
        worker.start {
            await life.value(worker)
            _ = worker.finish()
        }
    }

    @usableFromInline override func cancel() {
        let (dismissed, jobs, life) = lock.withLock {
            (exchange(&sleepers, with: []), ready.takeAll(), self.life.take())
        }
        for sleeper in dismissed { sleeper.resume(toGoOn: false) }
        release((jobs, life))
    }
}
