extension Subscribers {
    /// How many values a subscriber is ready for.
    ///
    /// Arithmetic saturates: a result below zero is `none`, and one above `Int.max` is `unlimited`.
    @frozen public struct Demand: Hashable, Comparable, Sendable, CustomStringConvertible {
        /// A count up to `Int.max`, or `UInt.max` for no limit.
        @usableFromInline let rawValue: UInt

        @inlinable init(saturating count: UInt, overflow: Bool = false) {
            rawValue = overflow || count > UInt(Int.max) ? .max : count
        }

        /// Every value that the publisher has.
        @inlinable public static var unlimited: Demand { Demand(saturating: .max) }

        /// No values. Requesting it does nothing.
        @inlinable public static var none: Demand { Demand(saturating: 0) }

        /// Up to `value` values, which must not be negative.
        @inlinable public static func max(_ value: Int) -> Demand {
            require(value >= 0, "Demand.max needs a count of zero or more, not \(value)")
            return Demand(saturating: UInt(value))
        }

        /// The count, or nil when there is no limit.
        @inlinable public var max: Int? { rawValue == .max ? nil : Int(truncatingIfNeeded: rawValue) }

        /// `unlimited`, or `max(n)`.
        public var description: String { max.map { "max(\($0))" } ?? "unlimited" }

        /// The sum of two demands.
        @inlinable public static func + (lhs: Demand, rhs: Demand) -> Demand {
            let (sum, overflow): (UInt, Bool) = lhs.rawValue.addingReportingOverflow(rhs.rawValue)
            return Demand(saturating: sum, overflow: overflow)
        }

        /// The difference of two demands. Unlimited demand stays unlimited.
        @inlinable public static func - (lhs: Demand, rhs: Demand) -> Demand {
            lhs == .unlimited ? lhs : Demand(saturating: lhs.rawValue &- Swift.min(lhs.rawValue, rhs.rawValue))
        }

        /// A demand plus a count.
        @inlinable public static func + (lhs: Demand, rhs: Int) -> Demand {
            rhs < 0 ? lhs - Demand(saturating: rhs.magnitude) : lhs + Demand(saturating: rhs.magnitude)
        }

        /// A demand less a count.
        @inlinable public static func - (lhs: Demand, rhs: Int) -> Demand {
            rhs < 0 ? lhs + Demand(saturating: rhs.magnitude) : lhs - Demand(saturating: rhs.magnitude)
        }

        /// A demand times a count. Unlimited demand stays unlimited.
        @inlinable public static func * (lhs: Demand, rhs: Int) -> Demand {
            let (product, overflow): (UInt, Bool) = lhs.rawValue.multipliedReportingOverflow(by: UInt(clamping: rhs))
            return lhs == .unlimited ? lhs : Demand(saturating: product, overflow: overflow)
        }

        /// Adds a demand.
        @inlinable public static func += (lhs: inout Demand, rhs: Demand) { lhs = lhs + rhs }
        /// Adds a count.
        @inlinable public static func += (lhs: inout Demand, rhs: Int) { lhs = lhs + rhs }
        /// Subtracts a demand.
        @inlinable public static func -= (lhs: inout Demand, rhs: Demand) { lhs = lhs - rhs }
        /// Subtracts a count.
        @inlinable public static func -= (lhs: inout Demand, rhs: Int) { lhs = lhs - rhs }
        /// Multiplies by a count.
        @inlinable public static func *= (lhs: inout Demand, rhs: Int) { lhs = lhs * rhs }

        /// Whether two demands are equal.
        @inlinable public static func == (lhs: Demand, rhs: Demand) -> Bool { lhs.rawValue == rhs.rawValue }
        /// Whether one demand is below another.
        @inlinable public static func < (lhs: Demand, rhs: Demand) -> Bool { lhs.rawValue < rhs.rawValue }

        /// Whether a demand is exactly a count.
        @inlinable public static func == (lhs: Demand, rhs: Int) -> Bool { lhs.max == rhs }
        /// Whether a count is exactly a demand.
        @inlinable public static func == (lhs: Int, rhs: Demand) -> Bool { rhs == lhs }
        /// Whether a demand differs from a count.
        @inlinable public static func != (lhs: Demand, rhs: Int) -> Bool { !(lhs == rhs) }
        /// Whether a count differs from a demand.
        @inlinable public static func != (lhs: Int, rhs: Demand) -> Bool { !(rhs == lhs) }
        /// Whether a demand is below a count.
        @inlinable public static func < (lhs: Demand, rhs: Int) -> Bool { rhs > 0 && lhs.rawValue < rhs.magnitude }
        /// Whether a demand is above a count.
        @inlinable public static func > (lhs: Demand, rhs: Int) -> Bool { rhs < 0 || lhs.rawValue > rhs.magnitude }
        /// Whether a demand is at most a count.
        @inlinable public static func <= (lhs: Demand, rhs: Int) -> Bool { !(lhs > rhs) }
        /// Whether a demand is at least a count.
        @inlinable public static func >= (lhs: Demand, rhs: Int) -> Bool { !(lhs < rhs) }
        /// Whether a count is below a demand.
        @inlinable public static func < (lhs: Int, rhs: Demand) -> Bool { rhs > lhs }
        /// Whether a count is above a demand.
        @inlinable public static func > (lhs: Int, rhs: Demand) -> Bool { rhs < lhs }
        /// Whether a count is at most a demand.
        @inlinable public static func <= (lhs: Int, rhs: Demand) -> Bool { rhs >= lhs }
        /// Whether a count is at least a demand.
        @inlinable public static func >= (lhs: Int, rhs: Demand) -> Bool { rhs <= lhs }
    }
}

extension Subscribers.Demand: Codable {
    /// Reads one unsigned number, where anything above `Int.max` means no limit.
    public init(from decoder: any Decoder) throws {
        self.init(saturating: try decoder.singleValueContainer().decode(UInt.self))
    }

    /// Writes one unsigned number, which is `Int.max + 1` for no limit.
    public func encode(to encoder: any Encoder) throws {
        var container: any SingleValueEncodingContainer = encoder.singleValueContainer()
        try container.encode(Swift.min(rawValue, UInt(Int.max) + 1))
    }
}
