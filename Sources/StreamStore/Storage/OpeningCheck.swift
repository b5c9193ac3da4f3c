/// Compares what a file holds with what the program declares, so that a change to a type cannot give wrong results.
struct OpeningCheck {
    /// How many rows at each end of a table stand for it. The oldest and the newest are the likeliest to differ.
    private static let sampleSize: Int = 8

    let session: Session
    private var connection: Connection { session.connection }

    /// The listed types that the file has no table for.
    static func newTypes(of schema: Schema, in connection: Connection) throws -> [EntityLayout] {
        let stored = try storedNames(in: connection)
        return schema.listedLayouts.filter { !stored.contains($0.name) }
    }

    private static func storedNames(in connection: Connection) throws -> [String] {
        try connection.rows("SELECT name FROM entities ORDER BY number") { $0.text(0) }
    }

    /// Throws if one of the types that are new to the file seems to be a stored one under another name.
    func checkForRenamedTypes(among new: [EntityLayout]) throws {
        let stored = try Self.storedNames(in: connection)
        for name in stored where !session.schema.layouts.contains(where: { $0.name == name }) {
            guard let table = try Table(name, in: connection) else { continue }
            try forEachRow(of: table, sample: Self.sampleSize, columns: "") { row in
                guard let layout = new.first(where: { $0.fits(row.data(1), session.coder) }) else { return }
                throw StoreError(
                    .misuse,
                    "\(connection.name): \(layout.name) is new to the file, and is like the rows of \(name), which is not "
                        + "listed. If the type was renamed, declare `static var entityName: String { \(name.debugDescription) }`. "
                        + "If not, list \(name) too, or delete its rows in a migration")
            }
        }
    }

    /// Whether the table's columns hold what the fields give now. Throws if the type no longer fits the rows.
    ///
    /// It reads every row for a computed field, whose code may have changed, and for one whose property or type has.
    func fieldsAreCurrent(of layout: EntityLayout, in table: Table, hasSources: Bool) throws -> Bool {
        guard let decodeFields = layout.decodeFields, table.provides(layout.fields) else { return false }
        let isSettled = hasSources && layout.fields.allSatisfy { $0.storedProperty != nil }
        // With no fields there is only the type's shape to check, which the oldest and the newest row show.
        let sample = !isSettled ? nil : layout.fields.isEmpty ? 1 : Self.sampleSize
        var agrees = true
        try forEachRow(of: table, sample: sample, columns: table.columnList(for: layout.fields)) { row in
            guard agrees else { return }
            do {
                let values = try decodeFields(row, session.coder)
                agrees = values.indices.allSatisfy { values[$0] == row.value(Int32($0 + 2)) }
            } catch let error as StoreError {
                // A damaged row is reported when it is fetched, so that the store opens and it can be deleted.
                if case DecodingError.dataCorrupted? = error.underlyingError { return }
                if error.underlyingError is DecodingError { throw error }
            }
        }
        return agrees
    }

    /// Whether the file records that the fields were filled from the stored properties that they have now.
    func hasSources(of layout: EntityLayout, in table: Table) throws -> Bool {
        guard let sources = sources(of: layout) else { return true }
        guard try connection.integer("SELECT count(*) FROM sqlite_master WHERE name = 'sources'") > 0 else {
            return false
        }
        let recorded = "SELECT count(*) FROM sources WHERE entity = ? AND fields = ?"
        return try connection.integer(recorded, [.integer(table.number), .text(sources)]) > 0
    }

    func recordSources(of layout: EntityLayout, in table: Table) throws {
        guard let sources = sources(of: layout) else { return }
        try connection.run("CREATE TABLE IF NOT EXISTS sources (entity INTEGER PRIMARY KEY, fields TEXT NOT NULL)")
        try connection.run("INSERT OR REPLACE INTO sources VALUES (?, ?)", [.integer(table.number), .text(sources)])
    }

    private func sources(of layout: EntityLayout) -> String? {
        let lines = layout.fields.map { field in
            guard let keyPath = field.storedProperty?.keyPath else { return field.name + "=" }
            // Without the entity's name, which may change. The value's type shows a property that is no longer optional.
            return "\(field.name)=\("\(keyPath)".drop { $0 != "." }):\(type(of: keyPath).valueType)"
        }
        return lines.isEmpty ? nil : lines.sorted().joined(separator: "\n")
    }

    private func forEachRow(of table: Table, sample: Int?, columns: String, _ body: (Statement) throws -> Void) throws {
        let rows = "SELECT id, body\(columns) FROM \(table.name)"
        guard let sample else { return try connection.run(rows, eachRow: body) }
        for direction in ["ASC", "DESC"] {
            try connection.run(rows + " ORDER BY rowid \(direction) LIMIT \(sample)", eachRow: body)
        }
    }
}
