/// The SQL of a condition, with its columns still to be looked up and its values kept apart for binding.
///
/// SQLite refuses an expression that is 1,000 operators deep, or that fills its parser's stack of 100 symbols. So chains
/// are balanced, negations go down to the tests, and deep nesting becomes one flat CASE.
struct ClauseSQL {
    enum Part {
        case sql(String)
        /// `isRange` when an index could serve the test, but would not give its rows in order of id.
        case column(Property, isRange: Bool)
    }

    /// The outer levels stay as AND and OR, for which SQLite can use an index.
    private static let plainLevels: Int = 6

    /// To use indexes for an OR, SQLite chains all that stands beside it in an AND, and refuses that too when it is deep.
    private static let plainConjuncts: Int = 400

    private(set) var parts: [Part] = []
    private(set) var arguments: [SQLValue] = []
    private var hasAlternatives: Bool = false
    private let placeholder: String

    /// Nil if the clause is past the limits.
    init?(_ clause: Clause) {
        if case .tooLarge = clause.shape { return nil }
        // SQLite compares each plain value with all before it, in quadratic time, but not one inside a function.
        placeholder = clause.testCount > 64 ? "ifnull(?, 0)" : "?"
        write(clause, level: 0)
    }

    private mutating func write(_ sql: String) { parts.append(.sql(sql)) }

    private mutating func write(_ clause: Clause, level: Int) {
        switch clause.shape {
        case .test(let property, let test, let isNegated):
            if isNegated { write("(") }
            write(test, of: property)
            // In SQL a comparison with NULL is neither true nor false, and NOT would leave it so.
            if isNegated { write(") IS NOT 1") }
        case .pair(let connective, _, _) where level < Self.plainLevels:
            let outer = exchange(&hasAlternatives, with: hasAlternatives || connective == .or)
            write("(")
            var operands = clause.operands(of: connective)[...]
            if connective == .and, operands.count > Self.plainConjuncts {
                write("(")
                write(operands.dropLast(Self.plainConjuncts), joinedBy: connective, level: level + 1)
                write(") IS 1 AND ")
                operands = operands.suffix(Self.plainConjuncts)
            }
            write(operands, joinedBy: connective, level: level + 1)
            write(")")
            hasAlternatives = outer
        case .pair:
            writeCase(clause, level: level)
        case .tooLarge:
            preconditionFailure("a clause that holds one past the limits is past them too")
        }
    }

    private mutating func write(_ operands: ArraySlice<Clause>, joinedBy connective: Clause.Connective, level: Int) {
        guard operands.count > 1 else { return write(operands[operands.startIndex], level: level) }
        write(operands.dropLast(operands.count / 2), joinedBy: connective, level: level)
        write(connective.rawValue + "(")
        write(operands.suffix(operands.count / 2), joinedBy: connective, level: level)
        write(")")
    }

    /// Follows the largest operand down. Each of the others either settles the answer or leaves it to that one.
    private mutating func writeCase(_ clause: Clause, level: Int) {
        var rest = clause
        var branches: [(Clause, answer: String)] = []
        while case .pair(let connective, _, _) = rest.shape {
            let operands = rest.operands(of: connective)
            branches += operands.dropFirst().map { connective == .or ? ($0, "1") : ($0.negated, "0") }
            rest = operands[0]
        }
        write("CASE")
        for (test, answer) in branches + [(rest, "1")] {
            write(" WHEN ")
            write(test, level: level)
            write(" THEN " + answer)
        }
        write(" ELSE 0 END")
    }

    private mutating func write(_ test: Clause.Test, of property: Property) {
        switch test {
        case .oneOf(let values):
            parts.append(.column(property, isRange: hasAlternatives || values.count != 1))
            // A longer list becomes a table, which takes linear time.
            write(
                " IN (\(repeatElement(values.count > 2 ? "?" : placeholder, count: values.count).joined(separator: ", ")))"
            )
            arguments += values
        case .comparison(let sql, let values):
            parts += [.column(property, isRange: true), .sql(" ")]
            write(sql.split(separator: "?", omittingEmptySubsequences: false).joined(separator: placeholder))
            arguments += values
        case .isNull:
            parts += [.column(property, isRange: hasAlternatives), .sql(" IS NULL")]
        case .contains(let text):
            parts += [.sql("instr("), .column(property, isRange: false), .sql(", ?) > 0")]
            arguments.append(.comparable(text))
        }
    }
}

extension Clause {
    /// What a chain of one connective joins, largest first. Equalities on one field become one list, which is a lookup.
    fileprivate func operands(of connective: Connective) -> [Clause] {
        var (unvisited, operands) = ([self], [Clause]())
        var (listed, lists) = ([Property](), [Property: [SQLValue]]())
        while let clause = unvisited.popLast() {
            switch clause.shape {
            case .pair(connective, let left, let right):
                unvisited += [right, left]
            case .test(let property, .oneOf(let values), isNegated: connective == .and):
                if lists[property] == nil { listed.append(property) }
                lists[property, default: []] += values
            default:
                operands.append(clause)
            }
        }
        operands += listed.map { Clause($0.keyPath, .oneOf(lists[$0] ?? []), isNegated: connective == .and) }
        return operands.sorted { $0.testCount > $1.testCount }
    }
}
