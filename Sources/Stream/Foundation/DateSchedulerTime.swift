import Foundation

/// A point in time for the schedulers that count in dates: `RunLoop` and `OperationQueue`.
public struct DateSchedulerTime: Strideable, Hashable, Codable, Sendable {
    /// A span of time in seconds.
    public struct Stride: SchedulerTimeIntervalConvertible, SignedNumeric, Comparable, Hashable, Codable,
        ExpressibleByFloatLiteral, Sendable
    {
        /// The signed number of seconds.
        public var magnitude: TimeInterval

        /// Creates a span of so many seconds.
        public init(_ timeInterval: TimeInterval) {
            magnitude = timeInterval
        }

        /// Creates a span of `value` seconds.
        public init(integerLiteral value: TimeInterval) { self.init(value) }
        /// Creates a span of `value` seconds.
        public init(floatLiteral value: TimeInterval) { self.init(value) }

        /// Creates a span of `source` seconds, if that is exact.
        public init?<T: BinaryInteger>(exactly source: T) {
            guard let seconds = TimeInterval(exactly: source) else { return nil }
            self.init(seconds)
        }

        /// The signed number of seconds.
        public var timeInterval: TimeInterval { magnitude }

        /// A span in whole seconds.
        public static func seconds(_ s: Int) -> Self { Self(TimeInterval(s)) }
        /// A span in seconds.
        public static func seconds(_ s: Double) -> Self { Self(s) }
        /// A span in milliseconds.
        public static func milliseconds(_ ms: Int) -> Self { Self(TimeInterval(ms) / 1e3) }
        /// A span in microseconds.
        public static func microseconds(_ us: Int) -> Self { Self(TimeInterval(us) / 1e6) }
        /// A span in nanoseconds.
        public static func nanoseconds(_ ns: Int) -> Self { Self(TimeInterval(ns) / 1e9) }

        /// Whether one span is shorter than another.
        public static func < (lhs: Self, rhs: Self) -> Bool { lhs.magnitude < rhs.magnitude }
        /// The sum of two spans.
        public static func + (lhs: Self, rhs: Self) -> Self { Self(lhs.magnitude + rhs.magnitude) }
        /// The difference of two spans.
        public static func - (lhs: Self, rhs: Self) -> Self { Self(lhs.magnitude - rhs.magnitude) }
        /// The product of two spans, each counted in seconds.
        public static func * (lhs: Self, rhs: Self) -> Self { Self(lhs.magnitude * rhs.magnitude) }
        /// Multiplies by a span counted in seconds.
        public static func *= (lhs: inout Self, rhs: Self) { lhs = lhs * rhs }
    }

    /// The point as a date.
    public var date: Date

    /// Wraps `date`.
    public init(_ date: Date) {
        self.date = date
    }

    /// The time from this point to `other`.
    public func distance(to other: Self) -> Stride { Stride(other.date.timeIntervalSince(date)) }

    /// The point that lies `n` later.
    public func advanced(by n: Stride) -> Self { Self(date.addingTimeInterval(n.magnitude)) }
}

extension Date {
    /// The same moment on Dispatch's clock.
    var onDispatchClock: DispatchQueue.SchedulerTimeType {
        DispatchQueue.SchedulerTimeType(.now()).advanced(by: .seconds(timeIntervalSinceNow))
    }
}
