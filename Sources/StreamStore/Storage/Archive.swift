import Foundation

/// A private, checked and migrated copy of a bundled file or a backup, ready to be loaded into a store.
struct Archive {
    private let connection: Connection

    init(_ url: URL, schema: Schema) throws {
        let file = try StoreFile(url)
        // SQLite deletes the log of an empty file as soon as it reads it.
        if file.size == 0 { throw StoreError.notAStore(file.path) }
        let original: Connection = try file.openUntouched()
        connection = try Connection(address: "", name: file.path)
        let applied: Int = try Session.run(.reading, on: original, schema: schema) { [connection] session in
            guard let applied = try FileFormat.appliedMigrations(in: session) else {
                throw StoreError.notAStore(file.path)
            }
            try connection.copyPages(from: original)
            return applied
        }
        if let fault = try connection.rows("PRAGMA quick_check(1)", [], { $0.text(0) }).first, fault != "ok" {
            let line: Substring = fault.split(separator: "\n").last ?? ""
            throw StoreError(.corrupt, "\(file.path): the file is corrupt (\(line))")
        }
        try FileFormat.migrate(connection, schema: schema, applied: applied)
    }

    /// Fills the listed entities, which are empty. With `includingUnlisted`, it replaces the others that it holds too.
    func load(into session: Session, includingUnlisted: Bool) throws {
        var layouts: [EntityLayout] = session.schema.layouts
        if includingUnlisted {
            let listed = Set<String>(layouts.map(\.name))
            let stored: [String] = try connection.rows("SELECT name FROM entities") { $0.text(0) }
            let unlisted = stored.filter { !listed.contains($0) }.map(EntityLayout.init(name:))
            for layout in unlisted { try session.deleteAll(layout) }
            layouts += unlisted
        }
        for layout in layouts {
            guard let table = try Table(layout.name, in: connection) else { continue }
            try connection.run("SELECT id, body FROM \(table.name)") { row in
                try session.insert(row: row, as: layout, decodingWith: connection.coder)
            }
        }
    }
}
