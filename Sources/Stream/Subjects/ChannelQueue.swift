/// A channel's buffered values, and behind them those of the senders that wait for room. The channel's lock guards it.
@usableFromInline struct ChannelQueue<Value> {
    @usableFromInline typealias Continuation = CheckedContinuation<Void, any Error>

    @usableFromInline final class Sender: @unchecked Sendable {
        /// It is there for as long as the sender waits.
        @usableFromInline var value: Value?
        /// Whoever takes the value resumes it. It stays here, since moving one costs several calls of the runtime.
        @usableFromInline var continuation: Continuation?
        @usableFromInline var isWithdrawn = false

        @inlinable init() {}

        @usableFromInline func resume(with result: Result<Void, any Error>) { continuation?.resume(with: result) }
    }

    @usableFromInline let capacity: Int
    /// The values that go first, and take no room: those that a reader gave back, or is being woken for. The oldest is last.
    @usableFromInline var promised: [(value: Value, number: Int)]
    /// Values are numbered as they leave, so that they can come back in order.
    @usableFromInline var lastNumber: Int
    @usableFromInline var buffer: RingBuffer<Value>
    /// Those that have withdrawn stay for a while, so that a cancel takes no search.
    @usableFromInline var senders: RingBuffer<Sender>
    @usableFromInline var waitingCount: Int

    @inlinable init(capacity: Int) {
        self.capacity = capacity
        (promised, buffer, senders, waitingCount, lastNumber) = ([], RingBuffer(), RingBuffer(), 0, 0)
    }

    var count: Int { promised.count + buffer.count }
    @inlinable var isEmpty: Bool { promised.isEmpty && buffer.isEmpty && waitingCount == 0 }

    @inlinable mutating func addIfThereIsRoom(_ value: Value) -> Bool {
        guard buffer.count < capacity else { return false }
        buffer.append(value)
        return true
    }

    /// Returns the oldest value, and the sender that need wait no longer.
    @inlinable mutating func take() -> (value: Value, number: Int, admitted: Sender?)? {
        if let (value, number) = promised.popLast() { return (value, number, nil) }
        let admitted = waitingCount > 0 ? admitOldestSender() : nil
        lastNumber &+= 1
        return buffer.popFirst().map { [lastNumber] in ($0, lastNumber, admitted) }
    }

    /// Puts `value` before the buffer. One that has been out keeps its `number`.
    @inlinable mutating func promise(_ value: Value, number: Int? = nil) {
        lastNumber &+= 1
        let number = number ?? lastNumber
        promised.insert((value, number), at: promised.firstIndex { $0.number < number } ?? promised.endIndex)
    }

    @inlinable mutating func add(_ value: Value, from sender: Sender) {
        sender.value = value
        senders.append(sender)
        waitingCount += 1
    }

    /// Returns the sender's value, if it was still waiting.
    @usableFromInline mutating func withdraw(_ sender: Sender) -> Value? {
        sender.isWithdrawn = true
        guard let value = sender.value.take() else { return nil }
        waitingCount -= 1
        if senders.count > 2 * waitingCount {
            for sender in senders.takeAll().elements where sender.value != nil { senders.append(sender) }
        }
        return value
    }

    mutating func refuseSenders() -> [(sender: Sender, value: Value)] {
        waitingCount = 0
        return senders.takeAll().elements.compactMap { sender in sender.value.take().map { (sender, $0) } }
    }

    @inlinable mutating func admitOldestSender() -> Sender? {
        while let sender = senders.popFirst() {
            guard let value = sender.value.take() else { continue }
            waitingCount -= 1
            buffer.append(value)
            return sender
        }
        return nil
    }
}
