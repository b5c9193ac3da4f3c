/// A queue from tasks to subscribers, which makes a sender wait in place of dropping its value.
///
///     let jobs = ChannelPublisher<Job, Never>(bufferSize: 4)
///     try await jobs.send(job)
///
/// Each value goes to one subscriber, in the order sent. Subscribers that have demand take turns. Values wait for a first
/// subscriber, and for the next if all have cancelled. A value that meets a cancel on its way to a sink, a loop or a step
/// such as `asyncMap` goes to the next subscriber, if only plain steps such as `map` are in between. After `acknowledged`, so
/// does every value that was not acknowledged.
///
/// - Demand: a value leaves the channel only for a request, and only while no queue or actor has one of its values waiting.
/// - Completion: follows the buffered values, a failure too, and reaches every subscriber, early or late.
public final class ChannelPublisher<Output: Sendable, Failure: Error>: Publisher, @unchecked Sendable {
    /// The error of a `send` whose value will never be delivered, because the channel has been completed.
    public struct ClosedError: Error, CustomStringConvertible {
        /// Says what happened.
        public var description: String { "The value was not sent, because the channel has been completed" }

        @usableFromInline init() {}
    }

    @usableFromInline let lock: Lock
    // The lock guards the rest.
    @usableFromInline @exclusivity(unchecked) var queue: ChannelQueue<Output>
    @usableFromInline @exclusivity(unchecked) var completion: Subscribers.Completion<Failure>?
    /// Those that are yet to hear of the completion.
    @usableFromInline @exclusivity(unchecked) var readers: ContiguousArray<ChannelReader>
    /// Those that have demand and have found nothing, the longest first.
    @usableFromInline @exclusivity(unchecked) var waiting: RingBuffer<ChannelReader>
    /// The values that are being delivered, each of which may yet come back.
    @usableFromInline @exclusivity(unchecked) var deliveryCount: Int

    /// Creates a channel that holds `bufferSize` values. With zero, each sender waits until a subscriber takes its value.
    @inlinable public init(bufferSize: Int) {
        require(bufferSize >= 0, "ChannelPublisher needs a bufferSize of zero or more, not \(bufferSize)")
        lock = Lock()
        queue = ChannelQueue(capacity: bufferSize)
        (readers, waiting, deliveryCount) = ([], RingBuffer(), 0)
    }

    /// Adds `value`, and suspends while the buffer is full. A subscriber that has demand gets it on the sender's thread.
    ///
    /// - Throws: `CancellationError` as soon as the task is cancelled, or `ClosedError` if the channel is completed before
    ///   there is room. Either way, the value is not delivered.
    @inlinable public func send(_ value: Output, isolation: isolated (any Actor)? = #isolation) async throws {
        try Task.checkCancellation()
        let (isTaken, isAwaited) = lock.withLock {
            (completion == nil && queue.addIfThereIsRoom(value), !waiting.isEmpty)
        }
        if isTaken { return isAwaited ? dispatch() : () }
        let sender = ChannelQueue<Output>.Sender()
        try await withTaskCancellationHandler {
            // A closure stays on the caller's actor only if it captures it, and a hop here would reorder the senders.
            try await withCheckedThrowingContinuation(isolation: isolation) {
                sender.continuation = $0
                wait(with: value, as: sender)
            }
        } onCancel: {
            if lock.withLock({ queue.withdraw(sender) }) != nil { sender.resume(with: .failure(CancellationError())) }
        }
    }

    /// Adds `value` if that needs no wait, for a caller that cannot suspend.
    ///
    /// - Returns: true if there was room, or a subscriber was waiting for it; false if the channel is full or completed.
    @inlinable public func trySend(_ value: Output) -> Bool {
        let (isTaken, reader): (Bool, ChannelReader?) = lock.withLock {
            guard completion == nil else { return (false, nil) }
            if queue.addIfThereIsRoom(value) { return (true, nil) }
            guard queue.isEmpty, let reader = takeWaitingReader() else { return (false, nil) }
            queue.promise(value)
            return (true, reader)
        }
        reader?.run()
        if isTaken { dispatch() }
        return isTaken
    }

    /// Ends the stream after the buffered values. The senders that are still waiting throw.
    public func send(completion: Subscribers.Completion<Failure>) {
        let refused: [(sender: ChannelQueue<Output>.Sender, value: Output)] = lock.withLock {
            guard self.completion == nil else { return [] }
            self.completion = completion
            return queue.refuseSenders()
        }
        for (sender, _) in refused { sender.resume(with: .failure(ClosedError())) }
        dispatch()
    }

    /// Attaches `subscriber`.
    @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) { attach(.wrapping(subscriber)) }

    @inlinable func attach(_ receiver: Receiver<Output, Failure>) {
        let current = Cell<(value: Output, number: Int)?>(nil)
        let reader = ChannelReader(of: self) {
            self.serve($0, receiver, through: current)
        } lend: {
            current.value.take().map { lent in Job { self.takeBack(lent) } }
        }
        receiver.pass(subscription: reader as Link)
        release(lock.withLock { readers.append(reader) { $0.isOver } })
        reader.run()
    }

    @inlinable func wait(with value: Output, as sender: ChannelQueue<Output>.Sender) {
        let outcome: Result<Void, any Error>? = lock.withLock {
            guard !sender.isWithdrawn else { return .failure(CancellationError()) }
            guard completion == nil else { return .failure(ClosedError()) }
            if queue.addIfThereIsRoom(value) { return .success(()) }
            queue.add(value, from: sender)
            return nil
        }
        if let outcome { sender.resume(with: outcome) }
        dispatch()
    }

    /// Wakes a waiting reader for each value, or all of them for the completion.
    @inlinable func dispatch() {
        while let reader = lock.withLock({ queue.isEmpty ? nil : takeWaitingReader() }) { reader.run() }
        for reader in lock.withLock({ isDrained ? exchange(&readers, with: []) : [] }) { reader.run() }
    }

    @inlinable func takeWaitingReader() -> ChannelReader? {
        while let reader = waiting.popFirst() {
            reader.isWaiting = false
            if !reader.isOver { return reader }
        }
        return nil
    }

    @inlinable var isDrained: Bool { completion != nil && queue.isEmpty && deliveryCount == 0 }

    // MARK: For the readers

    /// `current` has the value that is being delivered, unless a step has borrowed it.
    @inlinable func serve(
        _ reader: ChannelReader, _ downstream: Receiver<Output, Failure>,
        through current: Cell<(value: Output, number: Int)?>
    ) {
        var hasDelivered = false
        while true {
            let (next, ending) = take(for: reader, unless: reader.isPaused, endingDelivery: hasDelivered)
            if let ending {
                dispatch()
                if reader.demand.close() { downstream.pass(completion: ending) }
            }
            guard let next else { return }
            (current.value, hasDelivered) = (next, true)
            reader.demand.add(downstream.pass(next.value))
            let delivered = current.value.take()
            if reader.wasRefused, let delivered { takeBack(delivered) }
        }
    }

    /// Takes a value for the reader's demand, or else the completion if that is due.
    ///
    /// A reader that finds no value is run again when there is one. All this takes the lock once, since senders want it too.
    @inlinable @inline(__always) func take(for reader: ChannelReader, unless isPaused: Bool, endingDelivery: Bool)
        -> (next: (value: Output, number: Int)?, ending: Subscribers.Completion<Failure>?)
    {
        lock.lock()
        if endingDelivery { deliveryCount -= 1 }
        let next = !isPaused && !queue.isEmpty && reader.demand.take() ? queue.take() : nil
        if next != nil {
            deliveryCount += 1
        } else if !isPaused, reader.demand.count > 0, queue.isEmpty, !exchange(&reader.isWaiting, with: true) {
            waiting.append(reader) { $0.isOver }
        }
        let ending = isDrained ? completion : nil
        lock.unlock()
        next?.admitted?.resume(with: .success(()))
        return (next.map { ($0.value, $0.number) }, ending)
    }

    /// A value that comes back is the next to go.
    @inlinable func takeBack(_ lent: (value: Output, number: Int)) {
        lock.withLock { queue.promise(lent.value, number: lent.number) }
        dispatch()
    }
}

extension ChannelPublisher: Inspectable {
    @usableFromInline var status: Status {
        let (count, senders) = lock.withLock { (queue.count, queue.waitingCount) }
        let cause =
            senders > 0
            ? "is full, and keeps \(counted(senders, "sender")) waiting" : count > 0 ? nil : "waits for a send"
        return Status("ChannelPublisher", holding: count, cause)
    }

    @usableFromInline var sources: [any Inspectable] { [] }
}
