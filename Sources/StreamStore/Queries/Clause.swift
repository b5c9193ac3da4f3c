import Foundation

/// The SQL of a condition, with its columns still to be looked up and its values kept apart for binding.
struct Clause: Sendable {
    enum Part: Sendable {
        case sql(String)
        /// `isRange` when an index could serve the test, but would not give its rows in order of id.
        case column(Property, isRange: Bool)
    }

    enum Connective: String {
        case and = " AND "
        case or = " OR "
    }

    private(set) var parts: [Part]
    private(set) var arguments: [SQLValue]
    /// The outermost connective. A chain of the same one needs no parentheses, of which SQLite nests few.
    private var connective: Connective?

    init(_ keyPath: AnyKeyPath, _ test: String, _ arguments: [SQLValue]) {
        self.parts = [.column(Property(keyPath), isRange: true), .sql(" " + test)]
        self.arguments = arguments
    }

    init(_ keyPath: AnyKeyPath, equals value: SQLValue) {
        parts = [.column(Property(keyPath), isRange: false), .sql(" IS ?")]
        arguments = [value]
    }

    init(_ keyPath: AnyKeyPath, hasPrefix prefix: String) {
        // No byte of UTF-8 is 0xFF, so this range holds every continuation. Unlike LIKE, it has no wildcards.
        self.init(keyPath, "BETWEEN ? AND ? || x'FF'", [.comparable(prefix), .comparable(prefix)])
    }

    init(_ keyPath: AnyKeyPath, contains text: String) {
        parts = [.sql("instr("), .column(Property(keyPath), isRange: false), .sql(", ?) > 0")]
        arguments = [.comparable(text)]
    }

    /// In SQL a comparison with NULL is neither true nor false, and NOT would leave it so.
    var negated: Clause {
        var result: Clause = self
        result.parts = [.sql("(")] + parts + [.sql(") IS NOT 1")]
        result.connective = nil
        return result
    }

    func joined(by connective: Connective, with other: Clause) -> Clause {
        var result: Clause = self
        result.parts = operand(of: connective) + [.sql(connective.rawValue)] + other.operand(of: connective)
        result.arguments += other.arguments
        result.connective = connective
        if connective == .or {
            result.parts = result.parts.map { part in
                if case .column(let property, _) = part { .column(property, isRange: true) } else { part }
            }
        }
        return result
    }

    private func operand(of outer: Connective) -> [Part] {
        connective == nil || connective == outer ? parts : [.sql("(")] + parts + [.sql(")")]
    }
}
