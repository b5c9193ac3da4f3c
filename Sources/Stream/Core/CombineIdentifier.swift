import Synchronization

/// An identity for a subscriber or subscription, including one that is a struct.
public struct CombineIdentifier: Hashable, CustomStringConvertible, Sendable {
    private static let lastIssued = Atomic<UInt>(1)

    @usableFromInline let value: UInt

    /// Creates an identifier that differs from every other.
    public init() {
        // Odd, so that it never equals the address of an object.
        value = Self.lastIssued.wrappingAdd(2, ordering: .relaxed).newValue
    }

    /// Creates the identifier of `object`.
    @inlinable public init(_ object: AnyObject) {
        value = UInt(bitPattern: ObjectIdentifier(object))
    }

    /// The identifier in hexadecimal.
    public var description: String { "0x" + String(value, radix: 16) }
}

/// A type with a `CombineIdentifier`. Classes get one for free.
public protocol CustomCombineIdentifierConvertible {
    /// The identity of this value.
    var combineIdentifier: CombineIdentifier { get }
}

extension CustomCombineIdentifierConvertible where Self: AnyObject {
    /// The identity of this object.
    @inlinable public var combineIdentifier: CombineIdentifier { CombineIdentifier(self) }
}
