/// A queue from tasks to subscribers, which makes a sender wait in place of dropping its value.
///
///     let jobs = ChannelPublisher<Job, Never>(bufferSize: 4)
///     try await jobs.send(job)
///
/// Each value goes to one subscriber, in the order sent. Subscribers that have demand take turns. Values wait for a first
/// subscriber, and for the next if all have cancelled.
///
/// - Demand: a value leaves the channel only for a request.
/// - Completion: follows the buffered values, a failure too, and reaches every subscriber, early or late.
public final class ChannelPublisher<Output: Sendable, Failure: Error>: Publisher, @unchecked Sendable {
    /// The error of a `send` whose value will never be delivered, because the channel has been completed.
    public struct ClosedError: Error, CustomStringConvertible {
        /// Says what happened.
        public var description: String { "The value was not sent, because the channel has been completed" }
    }

    @usableFromInline let lock: Lock
    // The lock guards the rest.
    @usableFromInline @exclusivity(unchecked) var queue: ChannelQueue<Output>
    @usableFromInline @exclusivity(unchecked) var completion: Subscribers.Completion<Failure>?
    @usableFromInline @exclusivity(unchecked) var subscriptions: ContiguousArray<PullSubscription>
    /// Where the next search for a subscriber with demand starts.
    @usableFromInline @exclusivity(unchecked) var turn: Int

    /// Creates a channel that holds `bufferSize` values. With zero, each sender waits until a subscriber takes its value.
    @inlinable public init(bufferSize: Int) {
        require(bufferSize >= 0, "ChannelPublisher needs a bufferSize of zero or more, not \(bufferSize)")
        lock = Lock()
        queue = ChannelQueue(capacity: bufferSize)
        subscriptions = []
        turn = 0
    }

    /// Adds `value`, and suspends while the buffer is full. A subscriber that has demand gets it on the sender's thread.
    ///
    /// - Throws: `CancellationError` as soon as the task is cancelled, or `ClosedError` if the channel is completed before
    ///   there is room. Either way, the value is not delivered.
    @inlinable public func send(_ value: Output, isolation: isolated (any Actor)? = #isolation) async throws {
        try Task.checkCancellation()
        if lock.withLock({ completion == nil && queue.addIfThereIsRoom(value) }) { return dispatch() }
        let sender = ChannelQueue<Output>.Sender()
        try await withTaskCancellationHandler {
            // A closure stays on the caller's actor only if it captures it, and a hop here would reorder the senders.
            try await withCheckedThrowingContinuation(isolation: isolation) { wait(with: (value, $0), as: sender) }
        } onCancel: {
            lock.withLock { queue.withdraw(sender) }?.continuation.resume(throwing: CancellationError())
        }
    }

    /// Ends the stream after the buffered values. The senders that are still waiting throw.
    public func send(completion: Subscribers.Completion<Failure>) {
        let refused: [ChannelQueue<Output>.Offer] = lock.withLock {
            guard self.completion == nil else { return [] }
            self.completion = completion
            return queue.takeOffers()
        }
        for offer in refused { offer.continuation.resume(throwing: ClosedError()) }
        dispatch()
    }

    /// Attaches `subscriber`.
    @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        let subscription = PullSubscription.of(Taker(from: self, for: subscriber))
        subscriber.receive(subscription: subscription as Link)
        release(lock.withLock { subscriptions.append(subscription) { $0.isOver } })
        subscription.run()
    }

    @usableFromInline func wait(with offer: ChannelQueue<Output>.Offer, as sender: ChannelQueue<Output>.Sender) {
        let outcome: Result<Void, any Error>? = lock.withLock {
            guard !sender.isWithdrawn else { return .failure(CancellationError()) }
            guard completion == nil else { return .failure(ClosedError()) }
            if queue.addIfThereIsRoom(offer.value) { return .success(()) }
            queue.add(offer, from: sender)
            return nil
        }
        if let outcome { offer.continuation.resume(with: outcome) }
        dispatch()
    }

    /// Offers what there is to each subscriber in turn, until nothing is left.
    @usableFromInline func dispatch() {
        let (subscriptions, start) = lock.withLock { (self.subscriptions, turn) }
        for offset in subscriptions.indices {
            let index = (start + offset) % subscriptions.count
            let hasWork = lock.withLock {
                guard !queue.isEmpty || completion != nil else { return false }
                turn = index + 1
                return true
            }
            guard hasWork else { return }
            subscriptions[index].run()
        }
    }

    @usableFromInline struct Taker<Downstream: Subscriber<Output, Failure>>: PullSource {
        @usableFromInline let channel: ChannelPublisher
        @usableFromInline let downstream: Downstream

        @inlinable init(from channel: ChannelPublisher, for downstream: Downstream) {
            self.channel = channel
            self.downstream = downstream
        }

        @inlinable func produce(for demand: borrowing AtomicDemand) {
            var hasTaken = false
            while true {
                channel.lock.lock()
                let next = !channel.queue.isEmpty && demand.take() ? channel.queue.take() : nil
                let completion = channel.queue.isEmpty ? channel.completion : nil
                channel.lock.unlock()
                guard let next else {
                    guard let completion else { return }
                    if demand.close() { downstream.receive(completion: completion) }
                    // Whoever takes the last value lets the others finish.
                    if hasTaken { channel.dispatch() }
                    return
                }
                hasTaken = true
                next.admitted?.resume()
                demand.add(downstream.receive(next.value))
            }
        }
    }
}
