/// The state of a file at one moment, which stays readable until this is released. Use it on one thread at a time.
final class Snapshot: Sendable {
    private let database: Database
    private let connection: Connection

    init(of database: Database) throws {
        self.database = database
        connection = try database.takeReader()
        try connection.run("BEGIN")
        // SQLite fixes a snapshot at the first read, not at BEGIN.
        try connection.run("PRAGMA schema_version")
    }

    deinit {
        // A connection that cannot end its transaction is closed instead.
        if (try? connection.run("ROLLBACK")) != nil { database.putBack(connection) }
    }

    func read<Value>(_ body: (Session) throws -> Value) throws -> Value {
        defer { withExtendedLifetime(self) {} }
        return try Session.join(.reading, on: connection, schema: database.schema, body)
    }
}
