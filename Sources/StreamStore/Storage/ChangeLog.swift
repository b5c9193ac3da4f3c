/// The rows that the current write has saved or deleted, in order, from which references and undo do their work.
///
/// It is a temporary table of the writer's connection, so it rolls back with the write and never enters the file.
final class ChangeLog {
    enum Detail {
        case nothing
        /// The ids of entities that have, or are the target of, a reference.
        case relatedIDs
        /// Every id, and the body that a row of the undo history had before.
        case allIDs
        /// Every id, and the body that the row had before.
        case oldBodies
    }

    static let table: String = "temp.change_log"

    var detail: Detail
    private let connection: Connection
    private let relatedNames: Set<String>
    private var saved: Set<String> = []
    private var deleted: Set<String> = []

    init(_ detail: Detail, on connection: Connection, schema: Schema) {
        self.detail = detail
        self.connection = connection
        relatedNames = schema.relatedNames
    }

    static func create(on connection: Connection) throws {
        try connection.run("CREATE TABLE \(table) (entity INTEGER NOT NULL, id NOT NULL, old_body TEXT)")
    }

    var entityNames: Set<String> { saved.union(deleted) }

    func hasDeletions(of entityName: String) -> Bool { deleted.contains(entityName) }
    func hasSaves(of entityName: String) -> Bool { saved.contains(entityName) }

    /// The position of the last entry.
    func end() throws -> Int64 { try connection.integer("SELECT max(rowid) FROM \(Self.table)") }

    func didAdd(_ key: SQLValue, of entityName: String, in table: Table) throws {
        guard covers(entityName) else { return }
        try connection.run("INSERT INTO \(Self.table) VALUES (?, ?, NULL)", [.integer(table.number), key])
        saved.insert(entityName)
    }

    /// For a row that exists.
    func willSave(_ key: SQLValue, of entityName: String, in table: Table) throws {
        guard covers(entityName) else { return }
        try note(rowsOf: table, " WHERE id = ?", [key])
        saved.insert(entityName)
    }

    func willDelete(_ entityName: String, from table: Table, _ filter: String, _ arguments: [SQLValue]) throws {
        guard covers(entityName) else { return }
        try note(rowsOf: table, filter, arguments)
        if connection.changedRows > 0 { deleted.insert(entityName) }
    }

    /// SQL that selects the `id`, `old_body` and `new_body` of each row that differs from what it was before the write.
    func changes(in table: Table) -> String {
        // Beside `min`, SQLite takes `old_body` from the row that has the minimum: the first entry for the id.
        """
        SELECT log.id, log.old_body, stored.body AS new_body, entry_count FROM (SELECT id, old_body, min(rowid), \
        count(*) AS entry_count FROM \(Self.table) WHERE entity = \(table.number) GROUP BY id) AS log \
        LEFT JOIN \(table.name) AS stored ON stored.id = log.id WHERE log.old_body IS NOT stored.body
        """
    }

    /// Gives its old bytes back to each row that was changed or deleted, and then saved as it had been.
    func restoreUnchangedRows(of layout: EntityLayout, in table: Table, coder: RowCoder) throws {
        guard hasSaves(of: layout.name) else { return }
        let suspects =
            "SELECT * FROM (\(changes(in: table))) WHERE entry_count > 1 AND length(old_body) = length(new_body)"
        try connection.run(suspects) { row in
            guard layout.isSame(row.data(1), row.data(2), coder) else { return }
            try connection.run("UPDATE \(table.name) SET body = ? WHERE id = ?", [.utf8(row.data(1)), row.value(0)])
        }
    }

    func clear() throws {
        guard !saved.isEmpty || !deleted.isEmpty else { return }
        try connection.run("DELETE FROM \(Self.table)")
        (saved, deleted) = ([], [])
    }

    private func note(rowsOf table: Table, _ filter: String, _ arguments: [SQLValue]) throws {
        let past = "SELECT 1 FROM \(UndoHistory.table) AS past WHERE entity = \(table.number) AND past.id = present.id"
        let oldBody =
            detail == .oldBodies ? "body" : detail == .allIDs ? "CASE WHEN EXISTS (\(past)) THEN body END" : "NULL"
        try connection.run(
            "INSERT INTO \(Self.table) SELECT \(table.number), id, \(oldBody) FROM \(table.name) AS present\(filter)",
            arguments)
    }

    private func covers(_ entityName: String) -> Bool {
        switch detail {
        case .nothing: false
        case .relatedIDs: !relatedNames.isEmpty && relatedNames.contains(entityName)
        case .allIDs, .oldBodies: true
        }
    }
}
