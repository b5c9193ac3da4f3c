import Foundation

/// Folds values into windows of a fixed length, for each key. It is the state of `windows(of:every:time:key:…)`, as a value
/// that can be saved.
///
/// Windows count from 1970, and close once the newest time is `lateness` past their end.
public struct KeyedWindows<Key: Hashable, Value, Result>: Windowing {
    /// The windows of all keys that have one start.
    @usableFromInline struct Pane {
        @usableFromInline let start: Microseconds
        /// In the order of the keys' first values.
        @usableFromInline var results: [KeyedValue<Key, Result>]
        @usableFromInline var places: [Key: Int]

        @inlinable init(start: Microseconds) { (self.start, results, places) = (start, [], [:]) }

        @inlinable mutating func update(_ key: Key, from initial: Result, _ change: (inout Result) -> Void) {
            if let place = places[key] { return change(&results[place].value) }
            places[key] = results.count
            results.append(KeyedValue(key, initial))
            change(&results[results.count - 1].value)
        }
    }

    @usableFromInline let span: Microseconds
    @usableFromInline let interval: Microseconds
    @usableFromInline let initial: Result
    @usableFromInline var order: TimeOrder<KeyedValue<Key, Value>>
    /// Oldest first.
    @usableFromInline var panes: [Pane] = []

    /// Creates it with no windows. One starts at each `interval`, which is `span` by default. A state that is restored keeps
    /// the arguments that it was made with.
    public init(of span: Duration, every interval: Duration? = nil, lateness: Duration, from initial: Result) {
        self.span = Microseconds(span, atLeast: .microseconds(1), for: "a window's span")
        self.interval = Microseconds(interval ?? span, atLeast: .microseconds(1), for: "the interval of windows")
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
        // Values come in order, so every pane that is still open takes this one.
        var start = panes.last.map { $0.start + interval } ?? firstStart(after: time - span)
        while start <= time {
            panes.append(Pane(start: start))
            start += interval
        }
        for index in panes.indices { panes[index].update(value.key, from: initial) { fold(&$0, value.value) } }
    }

    @inlinable func firstStart(after time: Microseconds) -> Microseconds {
        time - (time % interval + interval) % interval + interval
    }

    @inlinable mutating func close(by time: Microseconds, into closed: inout [TimeWindow<Key, Result>]) {
        while !panes.isEmpty, panes[0].start + span <= time {
            let pane = panes.removeFirst()
            let (start, end) = (pane.start.date, (pane.start + span).date)
            closed += pane.results.lazy.map { TimeWindow(key: $0.key, start: start, end: end, value: $0.value) }
        }
    }
}

extension KeyedWindows: Codable where Key: Codable, Value: Codable, Result: Codable {}
extension KeyedWindows: Sendable where Key: Sendable, Value: Sendable, Result: Sendable {}
extension KeyedWindows.Pane: Codable where Key: Codable, Result: Codable {}
extension KeyedWindows.Pane: Sendable where Key: Sendable, Result: Sendable {}
