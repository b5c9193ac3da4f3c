/// The named writes that can be undone or redone.
///
/// Their rows are in a temporary table of the writer's connection. A transaction changes a copy of this value, which is
/// kept only if it commits.
struct UndoHistory: Sendable {
    enum Direction: String {
        case undo
        case redo
    }

    private struct Step {
        let number: Int64
        let name: String
        let entityNames: Set<String>
    }

    static let limit: Int = 100
    static let table: String = "temp.history"

    /// The next to be undone, or redone, is the last.
    private var steps: [Direction: [Step]] = [:]
    private var lastNumber: Int64 = 0

    static func create(on connection: Connection) throws {
        // A body is NULL where the row did not exist. `overtaken` marks a row that a write outside the history touched.
        try connection.run(
            """
            CREATE TABLE \(table) (step INTEGER NOT NULL, entity INTEGER NOT NULL, id NOT NULL, old_body TEXT, \
            new_body TEXT, overtaken INTEGER NOT NULL DEFAULT 0, UNIQUE (entity, id, step))
            """)
        try connection.run("CREATE INDEX temp.history_steps ON history (step, entity)")
    }

    var isEmpty: Bool { steps.values.allSatisfy(\.isEmpty) }

    var names: UndoNames { UndoNames(undo: steps[.undo]?.last?.name, redo: steps[.redo]?.last?.name) }

    /// Makes a step of what the session has logged, unless it has changed nothing.
    mutating func record(_ name: String, in session: Session) throws {
        let step = Step(number: lastNumber + 1, name: name, entityNames: session.log.entityNames)
        var rowCount = 0
        for (table, changes) in try changes(in: session) {
            try session.connection.run(
                """
                INSERT INTO \(Self.table) (step, entity, id, old_body, new_body) \
                SELECT ?, ?, id, old_body, new_body FROM (\(changes))
                """, [.integer(step.number), .integer(table.number)])
            rowCount += session.connection.changedRows
        }
        guard rowCount > 0 else { return }
        let undoable = steps[.undo, default: []] + [step]
        for outdated in undoable.dropLast(Self.limit) + steps[.redo, default: []] { try forget(outdated, in: session) }
        steps = [.undo: undoable.suffix(Self.limit)]
        lastNumber = step.number
    }

    /// Keeps every step from reverting what the session, which is no part of the history, has logged.
    func giveWay(to session: Session) throws {
        guard !isEmpty else { return }
        for (table, changes) in try changes(in: session) {
            let rows = "(SELECT \(table.number) AS entity, id FROM (\(changes)))"
            try overtake(rowsOf: rows, inSteps: 0..<Int64.max, in: session)
        }
    }

    /// Undoes or redoes one step, and returns whether there was one.
    mutating func move(_ direction: Direction, in session: Session) throws -> Bool {
        guard let step = steps[direction]?.popLast() else { return false }
        func conflict(_ cause: String) -> StoreError {
            StoreError(.undoConflict, "cannot \(direction) \"\(step.name)\": \(cause)")
        }
        try session.connection.enlargeCache()
        let (expected, restored) = direction == .undo ? ("new_body", "old_body") : ("old_body", "new_body")
        for (layout, table) in try tables(named: step.entityNames, in: session) {
            let rows = "FROM \(Self.table) AS past WHERE step = ? AND entity = ?"
            let arguments: [SQLValue] = [.integer(step.number), .integer(table.number)]
            // Another process leaves no mark, so the bodies are compared too.
            let stored = "(SELECT body FROM \(table.name) WHERE id = past.id)"
            try session.connection.run("SELECT id \(rows) AND (overtaken OR \(expected) IS NOT \(stored))", arguments) {
                throw conflict("a later write touched \(layout.name) with id \($0.value(0))")
            }
            try session.delete(
                layout, from: table, where: "id IN (SELECT id \(rows) AND \(restored) IS NULL)", arguments)
            try session.connection.run("SELECT id, \(restored) \(rows) AND \(restored) IS NOT NULL", arguments) {
                try session.insert(row: $0, as: layout, decodingWith: session.coder)
            }
        }
        do {
            // The rules are not applied: they would change rows that are not this step's.
            try session.checkChangedReferences()
            try session.checkSavedValuesAreUnique()
        } catch let error as StoreError where error.kind == .brokenReference || error.kind == .duplicateValue {
            throw conflict(error.description)
        }
        steps[direction == .undo ? .redo : .undo, default: []].append(step)
        return true
    }

    /// Gives up the next step, whose rows then count as those of an unnamed write for the steps behind it.
    mutating func abandon(_ direction: Direction, in session: Session) throws {
        guard let step = steps[direction]?.popLast() else { return }
        let behind = direction == .undo ? 0..<step.number : step.number + 1..<Int64.max
        try overtake(rowsOf: "\(Self.table) WHERE step = \(step.number)", inSteps: behind, in: session)
        try forget(step, in: session)
    }

    mutating func clear(in session: Session) throws {
        if !isEmpty { try session.connection.run("DELETE FROM \(Self.table)") }
        steps = [:]
    }

    /// For each table that the session has written to, SQL that selects the rows that have really changed.
    private func changes(in session: Session) throws -> [(Table, String)] {
        try tables(named: session.log.entityNames, in: session).map { layout, table in
            try session.log.restoreUnchangedRows(of: layout, in: table, coder: session.coder)
            return (table, session.log.changes(in: table))
        }
    }

    private func tables(named names: Set<String>, in session: Session) throws -> [(EntityLayout, Table)] {
        try session.schema.layouts.filter { names.contains($0.name) }.compactMap { layout in
            try Table(layout.name, in: session.connection).map { (layout, $0) }
        }
    }

    private func overtake(rowsOf source: String, inSteps numbers: Range<Int64>, in session: Session) throws {
        try session.connection.run(
            """
            UPDATE \(Self.table) SET overtaken = 1 WHERE rowid IN (SELECT past.rowid \
            FROM (SELECT entity, id FROM \(source)) AS later CROSS JOIN \(Self.table) AS past \
            ON past.entity = later.entity AND past.id = later.id AND past.step >= ? AND past.step < ?)
            """, [.integer(numbers.lowerBound), .integer(numbers.upperBound)])
    }

    private func forget(_ step: Step, in session: Session) throws {
        try session.connection.run("DELETE FROM \(Self.table) WHERE step = ?", [.integer(step.number)])
    }
}
