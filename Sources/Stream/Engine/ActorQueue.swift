import Dispatch
import Synchronization

/// Runs work on an actor, in the order in which it was submitted.
@usableFromInline final class ActorQueue: Sendable {
    /// `Thread.isMainThread` is false on the main actor on Linux, but a key on the main queue tells the truth.
    private static let mainQueueKey: DispatchSpecificKey<Bool> = {
        let key: DispatchSpecificKey<Bool> = DispatchSpecificKey()
        DispatchQueue.main.setSpecific(key: key, value: true)
        return key
    }()

    private let actor: any Actor
    private let isClosed: Atomic<Bool> = Atomic(false)
    private let mailbox: Mailbox<() -> Void> = Mailbox()
    /// The thread that is known to be running the actor right now, or zero.
    private let trustedThread: Atomic<UInt> = Atomic(0)

    @usableFromInline init(_ actor: any Actor) {
        self.actor = actor
    }

    /// Runs `body`, during which work that this thread submits skips the queue if `caller` is the queue's actor.
    @usableFromInline func trusting(_ caller: (any Actor)?, during body: () -> Void) {
        if caller === actor { trustedThread.store(currentThread(), ordering: .relaxed) }
        body()
        trustedThread.store(0, ordering: .relaxed)
    }

    /// Runs `work` now if the queue is idle and the caller is known to be on the actor, and later otherwise.
    @usableFromInline func submit(_ work: @escaping () -> Void) {
        guard mailbox.post(work) else { return }
        if isOnActor { drain() } else { scheduleDrain() }
    }

    /// Runs `work` later, wherever the caller is.
    func enqueue(_ work: @escaping () -> Void) {
        if mailbox.post(work) { scheduleDrain() }
    }

    /// Discards the work that is waiting, and all that is submitted later.
    @usableFromInline func close() {
        isClosed.store(true, ordering: .relaxed)
        mailbox.close()
    }

    private var isOnActor: Bool {
        trustedThread.load(ordering: .relaxed) == currentThread()
            || actor === MainActor.shared && DispatchQueue.getSpecific(key: Self.mainQueueKey) == true
    }

    private func drain() { mailbox.drain { if !isClosed.load(ordering: .relaxed) { $0() } } }

    private func scheduleDrain() {
        // A task made this way is queued on the actor directly, so it keeps its order with the sender's later calls.
        let spawn: (isolated any Actor) -> Void = { actor in
            Task {
                _ = actor
                self.drain()
            }
        }
        unsafeBitCast(spawn, to: ((any Actor) -> Void).self)(actor)
    }
}
