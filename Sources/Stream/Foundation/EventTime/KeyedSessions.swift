import Foundation

/// Folds each key's values into a window that ends `gap` after its last one. It is the state of `sessions(gap:time:key:…)`, as
/// a value that can be saved.
public struct KeyedSessions<Key: Hashable, Value, Result>: Windowing {
    @usableFromInline struct Session {
        @usableFromInline let start: Microseconds
        @usableFromInline var end: Microseconds
        @usableFromInline var result: Result

        @inlinable init(start: Microseconds, result: Result) { (self.start, end, self.result) = (start, start, result) }

        @inlinable mutating func extend(to end: Microseconds, _ change: (inout Result) -> Void) {
            self.end = end
            change(&result)
        }
    }

    @usableFromInline let gap: Microseconds
    @usableFromInline let initial: Result
    @usableFromInline var order: TimeOrder<KeyedValue<Key, Value>>
    @usableFromInline var sessions: [Key: Session] = [:]
    /// One entry for each session, at an end that it has had. It is moved only when that time comes.
    @usableFromInline var ends = TimeHeap<Key>()
    /// Of two that end together, the one that started first comes first.
    @usableFromInline var startedCount: Int64 = 0

    /// Creates it with no sessions. A state that is restored keeps the arguments that it was made with.
    public init(gap: Duration, lateness: Duration, from initial: Result) {
        self.gap = Microseconds(gap, atLeast: .microseconds(1), for: "a session's gap")
        (self.initial, order) = (initial, TimeOrder(lateness: lateness))
    }

    /// Takes a value, and returns the windows that have closed. Returns nil if the value is late, and leaves it out.
    ///
    /// `fold` sees the values in time order, so it may be called for earlier ones, and for this one only later.
    @inlinable public mutating func add(_ value: Value, at time: Date, key: Key, fold: (inout Result, Value) -> Void)
        -> [TimeWindow<Key, Result>]?
    {
        settle(adding: value, at: time, key: key, fold)
    }

    /// Lets time go on without a value, and returns the windows that then close.
    @inlinable public mutating func advance(by duration: Duration, fold: (inout Result, Value) -> Void)
        -> [TimeWindow<Key, Result>]
    {
        settle(after: duration, fold)
    }

    /// Closes all the windows that are open, and returns them.
    @inlinable public mutating func finish(fold: (inout Result, Value) -> Void) -> [TimeWindow<Key, Result>] {
        settle(through: .max, fold)
    }

    @inlinable mutating func take(
        _ value: KeyedValue<Key, Value>, at time: Microseconds, _ fold: (inout Result, Value) -> Void
    ) {
        let (end, count, new) = (time + gap, sessions.count, Session(start: time, result: initial))
        sessions[value.key, default: new].extend(to: end) { fold(&$0, value.value) }
        guard sessions.count > count else { return }
        startedCount += 1
        ends.insert(TimeHeap.Entry(time: end, serial: startedCount, value: value.key))
    }

    @inlinable mutating func close(by time: Microseconds, into closed: inout [TimeWindow<Key, Result>]) {
        while let entry = ends.pop(through: time) {
            guard let session = sessions[entry.value] else { continue }
            guard session.end == entry.time else {
                ends.insert(TimeHeap.Entry(time: session.end, serial: entry.serial, value: entry.value))
                continue
            }
            sessions[entry.value] = nil
            closed.append(
                TimeWindow(key: entry.value, start: session.start.date, end: session.end.date, value: session.result))
        }
    }
}

extension KeyedSessions: Codable where Key: Codable, Value: Codable, Result: Codable {}
extension KeyedSessions: Sendable where Key: Sendable, Value: Sendable, Result: Sendable {}
extension KeyedSessions.Session: Codable where Key: Codable, Result: Codable {}
extension KeyedSessions.Session: Sendable where Key: Sendable, Result: Sendable {}
