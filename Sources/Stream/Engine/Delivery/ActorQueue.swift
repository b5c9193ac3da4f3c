import Synchronization

/// Runs work on an actor, in the order in which it was submitted.
@usableFromInline final class ActorQueue: @unchecked Sendable {
    private let actor: any Actor
    /// Nil for any other actor.
    private let mainQueue: MainQueueProbe?
    /// The work that is queued or running, or a negative number once the queue is closed.
    private let backlog = Atomic(0)
    /// The thread that is known to be running the actor right now, or zero.
    private let trustedThread = Atomic<UInt>(0)
    /// Guards `mailbox`, which is made for the first work that has to wait.
    private let lock = Lock()
    @exclusivity(unchecked) private var mailbox: Mailbox<Job>?

    @usableFromInline init(_ actor: any Actor) {
        self.actor = actor
        mainQueue = actor === MainActor.shared ? .shared : nil
    }

    /// Whether work may run here and now: nothing is ahead of it, and the caller is known to be on the actor.
    @usableFromInline var isClear: Bool {
        guard backlog.load(ordering: .acquiring) == 0 else { return false }
        if mainQueue?.isCurrent == true { return true }
        return trustedThread.load(ordering: .relaxed) == currentThread()
    }

    /// Takes the current thread to be on the actor if `caller` is that actor, until a call with nil.
    @usableFromInline func trust(_ caller: (any Actor)?) {
        trustedThread.store(caller === actor ? currentThread() : 0, ordering: .relaxed)
    }

    /// Runs `work` now if the queue is clear, and later otherwise.
    @usableFromInline func submit(_ work: @escaping () -> Void) {
        if isClear { work() } else { enqueue(work) }
    }

    /// Runs `work` later, wherever the caller is.
    @usableFromInline func enqueue(_ work: @escaping () -> Void) {
        let mailbox: Mailbox<Job>? = lock.withLock {
            guard backlog.wrappingAdd(1, ordering: .relaxed).oldValue >= 0 else { return nil }
            if self.mailbox == nil { self.mailbox = Mailbox() }
            return self.mailbox
        }
        guard let mailbox, mailbox.post(Job(work)) else { return }
        startTask(on: actor) {
            mailbox.drain { job in
                job.body()
                self.backlog.wrappingSubtract(1, ordering: .releasing)
            }
        }
    }

    /// Discards the work that is waiting, and all that is submitted later.
    @usableFromInline func close() {
        lock.withLock {
            backlog.store(.min / 2, ordering: .relaxed)
            return mailbox.take()
        }?.cancel()
    }
}
