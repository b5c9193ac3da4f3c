/// Recognises, creates and upgrades store files. Docs/StoreFormat.md describes the format.
enum FileFormat {
    /// "Strm" in ASCII.
    static let applicationID: Int64 = 0x5374_726D
    static let version: Int64 = 1

    /// How many of the schema's migrations the file has had, or nil if it is blank. Throws for a file to leave alone.
    static func appliedMigrations(in session: Session) throws -> Int? {
        let connection: Connection = session.connection
        let application: Int64 = try connection.integer("PRAGMA application_id")
        let fileVersion: Int64 = try connection.integer("PRAGMA user_version")
        if application == 0, fileVersion == 0, try connection.integer("SELECT count(*) FROM sqlite_master") == 0 {
            return nil
        }
        guard application == applicationID, fileVersion >= 1 else { throw StoreError.notAStore(connection.name) }
        guard fileVersion <= version else {
            throw StoreError(
                .newerFile,
                "\(connection.name): the file has format version \(fileVersion), newer than the supported \(version)")
        }
        let listed: [String] = session.schema.migrations.map(\.name)
        let applied: [String] = try connection.rows("SELECT name FROM migrations ORDER BY position") { $0.text(0) }
        if let unknown = applied.first(where: { !listed.contains($0) }) {
            throw StoreError(
                .newerFile,
                "\(connection.name): the file is newer than this program, which lacks migration \"\(unknown)\"")
        }
        if let (had, expected) = zip(applied, listed).first(where: { $0 != $1 }) {
            throw StoreError(
                .misuse,
                "\(connection.name): the file had migration \"\(had)\" where this program lists \"\(expected)\"")
        }
        return applied.count
    }

    /// Creates the catalog and the first contents in one transaction, unless another process got there first.
    static func create(on connection: Connection, schema: Schema, contents: (Session) throws -> Void) throws {
        try Session.run(.writing, on: connection, schema: schema) { session in
            guard try appliedMigrations(in: session) == nil else { return }
            try connection.run("PRAGMA application_id = \(applicationID)")
            try connection.run("PRAGMA user_version = \(version)")
            try connection.run("CREATE TABLE entities (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)")
            try connection.run(
                """
                CREATE TABLE fields (number INTEGER PRIMARY KEY, entity INTEGER NOT NULL, name TEXT NOT NULL, \
                filled INTEGER NOT NULL, has_index INTEGER NOT NULL, UNIQUE (entity, name))
                """)
            try connection.run("CREATE TABLE migrations (position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)")
            // The first contents are written in today's shape, so they need none of the migrations.
            for migration in schema.migrations { try record(migration, on: connection) }
            try contents(session)
            try session.enforceRules()
            // A type that is in the catalog is never taken for another one under a new name.
            for layout in schema.listedLayouts {
                try OpeningCheck(session: session).recordSources(of: layout, in: session.prepareToInsert(layout).table)
            }
        }
    }

    /// Runs the migrations that are due, and updates the fields.
    static func upgrade(_ connection: Connection, schema: Schema, applied: Int) throws {
        func steps() throws {
            try migrate(connection, schema: schema, applied: applied)
            try updateFields(on: connection, schema: schema)
        }
        // Duplicates show only after the last migration, and must leave a file that the earlier program still opens.
        let isOneTransaction = applied < schema.migrations.count && schema.layouts.contains(where: \.hasUniqueFields)
        try isOneTransaction ? connection.transaction(writing: true, steps) : steps()
    }

    /// Runs the migrations that are due, and throws if a type seems to have been renamed.
    static func migrate(_ connection: Connection, schema: Schema, applied: Int) throws {
        // Taken first, since a migration may save to a type. It may also move the old rows, so the check comes last.
        let new = try OpeningCheck.newTypes(of: schema, in: connection)
        guard !new.isEmpty else { return try runMigrations(on: connection, schema: schema, applied: applied) }
        // Under the wrong name the migrations find no rows, so they must run again once the name is right.
        try connection.transaction(writing: applied < schema.migrations.count) {
            try runMigrations(on: connection, schema: schema, applied: applied)
            try Session.join(.reading, on: connection, schema: schema) {
                try OpeningCheck(session: $0).checkForRenamedTypes(among: new)
            }
        }
    }

    private static func runMigrations(on connection: Connection, schema: Schema, applied: Int) throws {
        for (position, migration) in schema.migrations.enumerated().dropFirst(applied) {
            do {
                try Session.run(.migrating, on: connection, schema: schema) { session in
                    // Another process may have run it while this one waited for the lock.
                    guard try appliedMigrations(in: session) == position else { return }
                    try migration.body(StoreTransaction(session: session))
                    try record(migration, on: connection)
                }
            } catch {
                throw StoreError(
                    (error as? StoreError)?.kind ?? .migrationFailed,
                    "\(connection.name): migration \"\(migration.name)\" failed: \(error)", underlying: error)
            }
        }
    }

    /// Checks the types against the file, brings columns and indexes in line, and checks references and unique fields.
    ///
    /// Takes the write lock only if there is work.
    private static func updateFields(on connection: Connection, schema: Schema) throws {
        var (outdated, unrecorded) = ([EntityLayout](), [EntityLayout]())
        try Session.run(.reading, on: connection, schema: schema) { session in
            let check = OpeningCheck(session: session)
            for layout in schema.listedLayouts {
                guard let table = try Table(layout.name, in: connection) else { continue }
                let hasSources = try check.hasSources(of: layout, in: table)
                if !hasSources { unrecorded.append(layout) }
                if try !check.fieldsAreCurrent(of: layout, in: table, hasSources: hasSources) {
                    outdated.append(layout)
                }
            }
            if outdated.isEmpty { try session.checkAllRules() }
        }
        guard !outdated.isEmpty || !unrecorded.isEmpty else { return }
        do {
            try Session.run(.writing, on: connection, schema: schema) { session in
                for layout in outdated {
                    guard var table = try Table(layout.name, in: connection) else { continue }
                    try table.retireFields(except: [])
                    try table.provideFields(of: layout, coder: session.coder)
                }
                for layout in unrecorded {
                    guard let table = try Table(layout.name, in: connection) else { continue }
                    try OpeningCheck(session: session).recordSources(of: layout, in: table)
                }
                if !outdated.isEmpty { try session.checkAllRules() }
            }
        } catch {
            // The record only saves the next opening some reading.
            if !outdated.isEmpty { throw error }
        }
    }

    private static func record(_ migration: Migration, on connection: Connection) throws {
        try connection.run("INSERT INTO migrations (name) VALUES (?)", [.text(migration.name)])
    }
}
