/// Runs work on an actor, in the order in which it was queued.
@usableFromInline final class ActorQueue: Sendable {
    private let actor: any Actor
    private let mailbox = Mailbox<Job>()

    init(_ actor: any Actor) {
        self.actor = actor
    }

    /// Runs `work` later, wherever the caller is.
    func enqueue(_ work: @escaping () -> Void) {
        if mailbox.post(Job(work)) { startTask(on: actor) { self.mailbox.drain { $0.body() } } }
    }

    /// Discards the work that is waiting, and all that is queued later.
    func close() { mailbox.cancel() }
}
