import Foundation

// `JSONEncoder` writes the keys of an object, and the members of a set, in an order that differs from one value to the
// next, so the same value may have other bytes. `==` alone cannot tell either, since a type may leave properties out of it.

extension RowCoder {
    /// Whether two bodies hold the same value. In doubt, they do not.
    func isSame<Root: Entity>(_ old: Data, _ new: Data, as type: Root.Type) -> Bool {
        guard old.count == new.count else { return false }
        guard old != new else { return true }
        guard Self.haveSameBytes(old, new), let old = try? decode(type, from: old),
            let new = try? decode(type, from: new),
            old == new
        else { return false }
        if let sorted = try? sortedBody(of: old), sorted == (try? sortedBody(of: new)) { return true }
        return Self.haveSameParts(old, new, depth: 0)
    }

    /// Whether one is the other in another order.
    private static func haveSameBytes(_ first: Data, _ second: Data) -> Bool {
        withUnsafeTemporaryAllocation(of: Int.self, capacity: 256) { surplus in
            surplus.initialize(repeating: 0)
            first.withUnsafeBytes { for byte in $0 { surplus[Int(byte)] += 1 } }
            second.withUnsafeBytes { for byte in $0 { surplus[Int(byte)] -= 1 } }
            return surplus.allSatisfy { $0 == 0 }
        }
    }

    /// Compares stored properties, which, unlike JSON, tell a set from an array.
    private static func haveSameParts(_ first: Any, _ second: Any, depth: Int) -> Bool {
        let (left, right) = (Mirror(reflecting: first), Mirror(reflecting: second))
        // Objects may refer to each other in a circle.
        guard left.subjectType == right.subjectType, left.children.count == right.children.count, depth < 64,
            left.displayStyle != .class
        else { return false }
        if left.displayStyle == .set || left.displayStyle == .dictionary {
            return haveSameMembers(left.children.map(\.value), right.children.map(\.value), depth: depth + 1)
        }
        if left.children.isEmpty || left.subjectType == Data.self || left.subjectType == URL.self {
            if let first = first as? String, let second = second as? String {
                return first.utf8.elementsEqual(second.utf8)
            }
            if let first = first as? any Equatable { return first.equals(second) }
            return String(reflecting: first) == String(reflecting: second)
        }
        return zip(left.children, right.children).allSatisfy {
            $0.label == $1.label && haveSameParts($0.value, $1.value, depth: depth + 1)
        }
    }

    /// A dictionary's members are pairs, and are matched by their keys.
    private static func haveSameMembers(_ first: [Any], _ second: [Any], depth: Int) -> Bool {
        func key(_ member: Any) -> AnyHashable? {
            member as? AnyHashable ?? Mirror(reflecting: member).children.first?.value as? AnyHashable
        }
        let others = Dictionary(second.map { (key($0), $0) }) { first, _ in first }
        return first.allSatisfy { member in others[key(member)].map { haveSameParts(member, $0, depth: depth) } ?? false
        }
    }
}

extension Equatable {
    fileprivate func equals(_ other: Any) -> Bool { self == other as? Self }
}
