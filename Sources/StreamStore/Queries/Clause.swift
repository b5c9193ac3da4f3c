/// A condition as a tree of tests, which stays shallow when a loop builds it.
struct Clause: Sendable {
    enum Test: Sendable {
        /// None of the values is NULL.
        case oneOf([SQLValue])
        /// The SQL that follows the column.
        case comparison(String, [SQLValue])
        case isNull
        case contains(String)
    }

    enum Connective: String {
        case and = " AND "
        case or = " OR "
    }

    /// What a clause is once its negation has been passed down to its operands.
    enum Shape: Sendable {
        case test(Property, Test, isNegated: Bool)
        indirect case pair(Connective, Clause, Clause)
        /// Stands for a tree past the limits, whose release could overflow the stack.
        case tooLarge
    }

    /// Each takes up to two values, of which SQLite usually allows 32,766.
    static let testLimit: Int = 10_000
    /// The levels of nesting that are promised. Balanced chains may add to them, so the height has room to spare.
    static let nestingLimit: Int = 1000
    private static let heightLimit: Int = nestingLimit + 100

    private let stored: Shape
    private var isNegated: Bool = false
    private var height: Int = 0
    private(set) var testCount: Int = 1

    init(_ keyPath: AnyKeyPath, _ test: Test, isNegated: Bool = false) {
        stored = .test(Property(keyPath), test, isNegated: isNegated)
    }

    init(_ keyPath: AnyKeyPath, _ comparison: String, _ arguments: [SQLValue]) {
        self.init(keyPath, .comparison(comparison, arguments))
    }

    init(_ keyPath: AnyKeyPath, equals value: SQLValue) {
        self.init(keyPath, value == .null ? .isNull : .oneOf([value]))
    }

    init(_ keyPath: AnyKeyPath, hasPrefix prefix: String) {
        // No byte of UTF-8 is 0xFF, so this range holds every continuation. Unlike LIKE, it has no wildcards.
        self.init(keyPath, "BETWEEN ? AND ? || x'FF'", [.comparable(prefix), .comparable(prefix)])
    }

    private init(_ connective: Connective, _ left: Clause, _ right: Clause) {
        height = min(max(left.height, right.height), Self.heightLimit) + 1
        testCount = min(left.testCount + right.testCount, Self.testLimit + 1)
        stored = height > Self.heightLimit || testCount > Self.testLimit ? .tooLarge : .pair(connective, left, right)
    }

    var shape: Shape {
        guard isNegated else { return stored }
        return switch stored {
        case .test(let property, let test, let isNegated): .test(property, test, isNegated: !isNegated)
        case .pair(let connective, let left, let right):
            .pair(connective == .and ? .or : .and, left.negated, right.negated)
        case .tooLarge: .tooLarge
        }
    }

    var negated: Clause {
        var result = self
        result.isNegated.toggle()
        return result
    }

    /// Keeps the taller operand on the left, and fills the right up to its height, as a binary counter carries.
    func joined(by connective: Connective, with other: Clause) -> Clause {
        guard height >= other.height else { return other.joined(by: connective, with: self) }
        if case .pair(connective, let left, let right) = shape, max(right.height, other.height) < left.height {
            return Clause(connective, left, right.joined(by: connective, with: other))
        }
        return Clause(connective, self, other)
    }
}
