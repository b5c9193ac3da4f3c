/// An ordered queue from any thread to one executor, drained in batches. Posting never waits for the receiver.
///
/// The lock guards all of its state.
@usableFromInline final class Mailbox<Element>: @unchecked Sendable {
    /// How many batches one drain takes before it lets other work have the executor.
    @inlinable static var batchesPerDrain: Int { 64 }

    @usableFromInline let lock: Lock = Lock()
    @usableFromInline @exclusivity(unchecked) var pending: ContiguousArray<Element> = []
    /// Whether a drain that is scheduled or running will take what is posted now.
    @usableFromInline @exclusivity(unchecked) var isCovered: Bool = false
    @usableFromInline @exclusivity(unchecked) var drainingThread: UInt?
    @usableFromInline @exclusivity(unchecked) var batchesLeft: Int = 0
    @usableFromInline @exclusivity(unchecked) var isClosed: Bool = false

    @inlinable init() {}

    var isDrainingOnCurrentThread: Bool { lock.withLock { drainingThread == currentThread() } }

    /// Returns true if the caller must schedule a drain.
    ///
    /// It falls to the sender, so that whatever the sender schedules next runs after the element has been handled.
    @inlinable func post(_ element: Element) -> Bool {
        lock.withLock {
            guard !isClosed else { return false }
            pending.append(element)
            defer { isCovered = true }
            return !isCovered
        }
    }

    /// Handles what has been posted. If a drain is running already, that one does it.
    @inlinable func drain(_ handle: (Element) -> Void) {
        let isFirst: Bool = lock.withLock {
            batchesLeft = Self.batchesPerDrain
            guard drainingThread == nil else { return false }
            drainingThread = currentThread()
            return true
        }
        guard isFirst else { return }
        var batch: ContiguousArray<Element> = []
        while takeBatch(into: &batch) {
            for element in batch { handle(element) }
            batch.removeAll(keepingCapacity: true)
        }
    }

    /// Discards what is waiting, and all that is posted later.
    @inlinable func close() {
        var discarded: ContiguousArray<Element> = []
        lock.withLock {
            isClosed = true
            swap(&discarded, &pending)
        }
        release(discarded)
    }

    @inlinable func takeBatch(into batch: inout ContiguousArray<Element>) -> Bool {
        lock.withLock {
            let isDraining: Bool = batchesLeft > 0 && !pending.isEmpty
            if !isDraining { drainingThread = nil }
            if pending.isEmpty {
                isCovered = false
                pending = []
            } else if isDraining {
                batchesLeft -= 1
                isCovered = batchesLeft > 0
                swap(&batch, &pending)
            }
            return isDraining
        }
    }
}
