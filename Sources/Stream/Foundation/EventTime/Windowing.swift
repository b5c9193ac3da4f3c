import Foundation

/// What `KeyedWindows` and `KeyedSessions` share: values wait in `order`, and then each meets the windows open at its time.
@usableFromInline protocol Windowing {
    associatedtype Key
    associatedtype Value
    associatedtype Result
    typealias Windows = [TimeWindow<Key, Result>]

    var order: TimeOrder<KeyedValue<Key, Value>> { get set }

    /// Values come in time order, after the windows that end by their time have been closed.
    mutating func take(_ value: KeyedValue<Key, Value>, at time: Microseconds, _ fold: (inout Result, Value) -> Void)
    mutating func close(by time: Microseconds, into closed: inout Windows)
}

extension Windowing {
    @inlinable mutating func settle(adding value: Value, at time: Date, key: Key, _ fold: (inout Result, Value) -> Void)
        -> Windows?
    {
        order.admit(KeyedValue(key, value), at: time) ? settle(through: order.watermark, fold) : nil
    }

    @inlinable mutating func settle(after duration: Duration, _ fold: (inout Result, Value) -> Void) -> Windows {
        order.moveOn(by: duration)
        return settle(through: order.watermark, fold)
    }

    @inlinable mutating func settle(through time: Microseconds, _ fold: (inout Result, Value) -> Void) -> Windows {
        var closed: Windows = []
        while let entry = order.waiting.pop(through: time) {
            close(by: entry.time, into: &closed)
            take(entry.value, at: entry.time, fold)
        }
        close(by: time, into: &closed)
        return closed
    }
}
