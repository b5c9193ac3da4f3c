/// The rows that the current write has saved or deleted, in order, from which references and undo do their work.
///
/// It is a temporary table of the writer's connection, so it rolls back with the write and never enters the file.
final class ChangeLog {
    enum Detail {
        case nothing
        /// The ids of entities that have, or are the target of, a reference.
        case relatedIDs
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

    func willSave(_ key: SQLValue, of entityName: String, in table: Table) throws {
        guard covers(entityName) else { return }
        let oldBody = detail == .oldBodies ? "(SELECT body FROM \(table.name) WHERE id = ?2)" : "NULL"
        try connection.run("INSERT INTO \(Self.table) VALUES (?1, ?2, \(oldBody))", [.integer(table.number), key])
        saved.insert(entityName)
    }

    func willDelete(_ entityName: String, from table: Table, _ filter: String, _ arguments: [SQLValue]) throws {
        guard covers(entityName) else { return }
        let oldBody = detail == .oldBodies ? "body" : "NULL"
        try connection.run(
            "INSERT INTO \(Self.table) SELECT \(table.number), id, \(oldBody) FROM \(table.name)\(filter)", arguments)
        if connection.changedRows > 0 { deleted.insert(entityName) }
    }

    func clear() throws {
        guard !saved.isEmpty || !deleted.isEmpty else { return }
        try connection.run("DELETE FROM \(Self.table)")
        (saved, deleted) = ([], [])
    }

    private func covers(_ entityName: String) -> Bool {
        switch detail {
        case .nothing: false
        case .relatedIDs: !relatedNames.isEmpty && relatedNames.contains(entityName)
        case .allIDs, .oldBodies: true
        }
    }
}
