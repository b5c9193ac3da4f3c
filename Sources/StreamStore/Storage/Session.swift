import Foundation
internal import Synchronization

/// The work of one transaction or snapshot on one connection.
///
/// Unchecked: `use` admits only the thread that runs the block, and only until the block ends.
final class Session: @unchecked Sendable {
    enum Purpose {
        case reading
        case writing
        /// Writing with any entity types. Rows may be in two shapes at once, so saves leave the fields for later.
        case migrating
    }

    let connection: Connection
    let schema: Schema
    let coder: RowCoder
    /// The names of the entities that were written.
    private(set) var touched: Set<String> = []

    private let purpose: Purpose
    private let thread: pthread_t = pthread_self()
    private let isOpen: Atomic<Bool> = Atomic(true)
    /// An error that left an operation half done. It fails the transaction even if the block catches it.
    private var fatalFailure: (any Error)?
    private var insertStatements: [String: String] = [:]

    private init(_ purpose: Purpose, on connection: Connection, schema: Schema) {
        self.purpose = purpose
        self.connection = connection
        self.schema = schema
        self.coder = RowCoder(source: connection.name)
    }

    /// Runs `body` in a transaction of its own.
    static func run<Value>(
        _ purpose: Purpose, on connection: Connection, schema: Schema, _ body: (Session) throws -> Value
    ) throws -> Value {
        try connection.transaction(writing: purpose != .reading) {
            try join(purpose, on: connection, schema: schema, body)
        }
    }

    /// Runs `body` in the transaction that the connection is already in.
    static func join<Value>(
        _ purpose: Purpose, on connection: Connection, schema: Schema, _ body: (Session) throws -> Value
    ) throws -> Value {
        let session: Session = Session(purpose, on: connection, schema: schema)
        defer { session.isOpen.store(false, ordering: .releasing) }
        let value: Value = try body(session)
        if let failure = session.fatalFailure { throw failure }
        return value
    }

    /// The way in for every call that a program makes.
    func use<Value>(_ body: (Session) throws -> Value) throws -> Value {
        guard isOpen.load(ordering: .acquiring), pthread_equal(thread, pthread_self()) != 0 else {
            let subject: String = purpose == .reading ? "snapshot" : "transaction"
            throw StoreError(.misuse, "a \(subject) was used after its block ended, or from another thread")
        }
        if let fatalFailure { throw fatalFailure }
        do {
            return try body(self)
        } catch {
            // After some failures SQLite rolls back by itself. Later statements would then each commit alone.
            if !connection.isInTransaction { fatalFailure = error }
            throw error
        }
    }

    /// Runs steps that must not be committed in part.
    func indivisibly<Value>(_ steps: () throws -> Value) throws -> Value {
        do {
            return try steps()
        } catch {
            fatalFailure = error
            throw error
        }
    }

    func layout<Root: Entity>(for type: Root.Type) throws -> EntityLayout {
        try purpose == .migrating ? EntityLayout(type) : schema.layout(for: type)
    }

    // MARK: Reading

    func fetch<Root: Entity>(_ query: Query<Root>) throws -> [Root] {
        let layout: EntityLayout = try layout(for: Root.self)
        guard let table = try table(for: query.selection, layout) else { return [] }
        let sql: String = try query.selection.sql(selecting: "id, body", from: table, layout: layout, isOrdered: true)
        return try entities(layout, sql, query.selection.arguments)
    }

    func fetch<Root: Entity>(_ type: Root.Type, id: Root.ID) throws -> Root? {
        let layout: EntityLayout = try layout(for: type)
        guard let table = try Table(layout.name, in: connection) else { return nil }
        let key: SQLValue = try coder.key(for: id, of: type)
        let found: [Root] = try entities(layout, "SELECT id, body FROM \(table.name) WHERE id = ?", [key])
        return found.first
    }

    func count<Root: Entity>(_ query: Query<Root>) throws -> Int {
        let layout: EntityLayout = try layout(for: Root.self)
        guard let table = try table(for: query.selection, layout) else { return 0 }
        let rows: String = try query.selection.sql(selecting: "1", from: table, layout: layout, isOrdered: false)
        return Int(try connection.integer("SELECT count(*) FROM (\(rows))", query.selection.arguments))
    }

    private func entities<Root: Entity>(_ layout: EntityLayout, _ sql: String, _ arguments: [SQLValue]) throws -> [Root]
    {
        try connection.rows(sql, arguments) { row in
            try coder.decode(row, entityName: layout.name) { try $1.decode(Root.self, from: $0) }
        }
    }

    private func table(for selection: Selection, _ layout: EntityLayout) throws -> Table? {
        let fields: [FieldDeclaration] = try selection.fields(in: layout)
        guard var table = try Table(layout.name, in: connection) else { return nil }
        if purpose != .reading, !table.provides(fields) {
            insertStatements[layout.name] = nil
            try indivisibly { try table.provideFields(of: layout, coder: coder) }
        }
        return table
    }

    // MARK: Writing

    func save<Root: Entity>(_ entity: Root) throws {
        let layout: EntityLayout =
            purpose == .migrating ? EntityLayout(name: Root.entityName) : try schema.layout(for: Root.self)
        try entity.validate()
        let key: SQLValue = try coder.key(for: entity.id, of: Root.self)
        try insert(key: key, body: coder.encode(entity, key: key), values: layout.readFields?(entity) ?? [], as: layout)
    }

    func insert(key: SQLValue, body: Data, values: [SQLValue], as layout: EntityLayout) throws {
        try layout.checkStorable(values, key: key)
        var arguments: [SQLValue] = [key, .utf8(body)]
        if !values.isEmpty { arguments += values }
        try connection.run(insertStatements[layout.name] ?? prepareToInsert(layout), arguments)
    }

    func delete<Root: Entity>(_ type: Root.Type, id: Root.ID) throws -> Int {
        let layout: EntityLayout = try layout(for: type)
        guard let table = try Table(layout.name, in: connection) else { return 0 }
        return try delete(layout, "DELETE FROM \(table.name) WHERE id = ?", [coder.key(for: id, of: type)])
    }

    func delete<Root: Entity>(_ query: Query<Root>) throws -> Int {
        let layout: EntityLayout = try layout(for: Root.self)
        guard let table = try table(for: query.selection, layout) else { return 0 }
        let rows: String = try query.selection.sql(selecting: "rowid", from: table, layout: layout, isOrdered: false)
        return try delete(layout, "DELETE FROM \(table.name) WHERE rowid IN (\(rows))", query.selection.arguments)
    }

    @discardableResult
    func deleteAll(_ layout: EntityLayout) throws -> Int {
        guard let table = try Table(layout.name, in: connection) else { return 0 }
        return try delete(layout, "DELETE FROM \(table.name)", [])
    }

    private func delete(_ layout: EntityLayout, _ sql: String, _ arguments: [SQLValue]) throws -> Int {
        try connection.run(sql, arguments)
        let count: Int = connection.changedRows
        if count > 0 { touched.insert(layout.name) }
        return count
    }

    /// Consults the catalog in each transaction, since another program may have changed it.
    private func prepareToInsert(_ layout: EntityLayout) throws -> String {
        let sql: String = try indivisibly {
            var table: Table = try Table(layout.name, in: connection) ?? Table(creating: layout.name, in: connection)
            try table.retireFields(except: layout.fields)
            try table.provideFields(of: layout, coder: coder)
            return try table.insertSQL(for: layout.fields)
        }
        insertStatements[layout.name] = sql
        touched.insert(layout.name)
        return sql
    }
}
