import Synchronization

/// An ordered queue from any thread to one executor. Posting never waits for the receiver.
///
/// Elements travel in batches, each with one scheduled drain. A thread extends its batch only while it has opened no
/// other since, in any mailbox. So its posts to several mailboxes on one serial queue are handled in the order made.
@_fixed_layout @usableFromInline final class Mailbox<Element>: TypedLink, @unchecked Sendable {
    @usableFromInline typealias Letter = (element: Element, opensBatch: Bool)

    /// How often one drain comes back for more of a batch, before it lets other work have the executor.
    @inlinable static var roundsPerDrain: Int { 64 }

    /// Guards the two variables below it.
    @usableFromInline let lock = Lock()
    @usableFromInline @exclusivity(unchecked) var pending = RingBuffer<Letter>()
    /// The batch that a scheduled or running drain will still take additions to.
    @usableFromInline @exclusivity(unchecked) var openBatch: UInt?

    /// Keeps what the receiver reads for each element out of the cache line that the senders write.
    @usableFromInline let spacer = (0, 0, 0, 0, 0, 0, 0, 0)

    /// The batches whose drain has been called. It closes with the mailbox.
    @usableFromInline let dueBatches = AtomicDemand()
    /// Guards `taken`.
    @usableFromInline let gate = Gate()
    @usableFromInline @exclusivity(unchecked) var taken = RingBuffer<Letter>()

    @inlinable init() {
        super.init { own($0, as: Mailbox.self).close() }
    }

    var isDrainingOnCurrentThread: Bool { gate.isHeldByCurrentThread }

    /// Returns true if the caller must schedule a drain.
    ///
    /// It falls to the sender, so that whatever the sender schedules next runs after the element has been handled.
    @inlinable func post(_ element: Element) -> Bool {
        let latest = Batch.latestOfCurrentThread
        lock.lock()
        defer { lock.unlock() }
        guard !dueBatches.isClosed else { return false }
        let opensBatch = openBatch != latest
        if opensBatch { openBatch = Batch.open() }
        pending.append((element, opensBatch))
        return opensBatch
    }

    /// Handles the next batch. If a drain is running already, that one does it.
    ///
    /// The elements that were taken together are handled in one turn of `junction`, if there is one. Then
    /// `didHandle` gets their number.
    @inlinable @inline(__always) func drain(
        inTurnsOf junction: Junction? = nil, _ handle: (Element) -> Void, didHandle: (Int) -> Void = { _ in }
    ) {
        dueBatches.add(.max(1))
        gate.drain {
            // In a local, which no sender's cache line can hold.
            var (taken, rounds, isDue) = (self.taken.takeAll(), 0, true)
            while isDue, !taken.isEmpty || takePending(into: &taken, round: &rounds) {
                let (ownsGate, count) = (junction?.gate.enter() == true, taken.count)
                while isDue, !taken.isEmpty {
                    isDue = !dueBatches.isClosed && (!taken.readFirst { $0.opensBatch } || dueBatches.take())
                    if isDue, let letter = taken.popFirst() { handle(letter.element) }
                }
                junction?.endTurn(ownsGate: ownsGate)
                didHandle(count - taken.count)
            }
            if !dueBatches.isClosed { self.taken = taken }
        }
    }

    /// Discards what is waiting, and all that is posted later.
    @inlinable func close() {
        dueBatches.close()
        release(lock.withLock { pending.takeAll() })
        gate.drain { release(taken.takeAll()) }
    }

    @inlinable func takePending(into taken: inout RingBuffer<Letter>, round: inout Int) -> Bool {
        round += 1
        lock.lock()
        if !pending.isEmpty { swap(&taken, &pending) }
        if taken.isEmpty || round >= Self.roundsPerDrain { openBatch = nil }
        lock.unlock()
        return !taken.isEmpty
    }
}

/// Runs work on one actor, in the order in which it was queued, until it is cancelled.
@usableFromInline typealias ActorQueue = Mailbox<Job>

extension ActorQueue {
    func enqueue(on actor: any Actor, _ work: @escaping () -> Void) {
        if post(Job(work)) { startTask(on: actor) { self.drain { $0.body() } } }
    }
}

/// Numbers the batches of all mailboxes.
@usableFromInline enum Batch {
    private static let lastIssued = Atomic<UInt>(0)
    private static let latest = ThreadLocalWord()

    @usableFromInline static var latestOfCurrentThread: UInt { latest.value }

    @usableFromInline static func open() -> UInt {
        let number = lastIssued.wrappingAdd(1, ordering: .relaxed).newValue
        latest.value = number
        return number
    }
}
