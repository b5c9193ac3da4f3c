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
    let log: ChangeLog
    /// The names of the entities that were asked for, whether or not any was found.
    private(set) var consulted: Set<String> = []
    /// The names of the entities that were written.
    private(set) var touched: Set<String> = []

    private let purpose: Purpose
    private let thread: pthread_t = pthread_self()
    private let isOpen = Atomic<Bool>(true)
    /// An error that left an operation half done. It fails the transaction even if the block catches it.
    private var fatalFailure: (any Error)?
    private var insertions: [String: Insertion] = [:]

    var coder: RowCoder { connection.coder }

    private init(_ purpose: Purpose, on connection: Connection, schema: Schema) {
        self.purpose = purpose
        self.connection = connection
        self.schema = schema
        log = ChangeLog(purpose == .writing ? .relatedIDs : .nothing, on: connection, schema: schema)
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
        let session = Session(purpose, on: connection, schema: schema)
        defer { session.isOpen.store(false, ordering: .releasing) }
        let value: Value = try body(session)
        if let failure = session.fatalFailure { throw failure }
        try session.log.clear()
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
        let layout = try purpose == .migrating ? EntityLayout(type) : schema.layout(for: type)
        consulted.insert(layout.name)
        return layout
    }

    /// Nil if nothing was ever saved. A write first fills any of `fields` that is out of date.
    func table(of layout: EntityLayout, providing fields: [FieldDeclaration]) throws -> Table? {
        guard var table = try Table(layout.name, in: connection) else { return nil }
        if purpose != .reading, !table.provides(fields) {
            insertions[layout.name] = nil
            try indivisibly { try table.provideFields(of: layout, coder: coder) }
        }
        return table
    }

    // MARK: Reading

    func fetch<Root: Entity>(_ query: Query<Root>) throws -> [Root] {
        guard let (_, table, selection) = try resolve(query) else { return [] }
        let rows = try selection.sql(selecting: "id, body", from: table, isOrdered: true)
        return try decode(Root.self, from: rows, selection.arguments)
    }

    func fetchWithBodies<Root: Entity>(_ query: Query<Root>) throws -> FetchedRows<Root> {
        var rows = FetchedRows<Root>()
        guard let (_, table, selection) = try resolve(query) else { return rows }
        try connection.run(selection.sql(selecting: "id, body", from: table, isOrdered: true), selection.arguments) {
            rows.entities.append(try coder.decode(Root.self, from: $0))
            rows.bodies.append($0.data(1))
        }
        return rows
    }

    func fetch<Root: Entity>(_ type: Root.Type, id: Root.ID) throws -> Root? {
        guard let table = try Table(layout(for: type).name, in: connection) else { return nil }
        let key = try coder.key(for: id, of: type)
        return try decode(type, from: "SELECT id, body FROM \(table.name) WHERE id = ?", [key]).first
    }

    func fetch<Root: Entity>(_ type: Root.Type, after id: Int, limit: Int) throws -> [Root] where Root.ID == Int {
        guard let table = try Table(layout(for: type).name, in: connection) else { return [] }
        let rows = "SELECT id, body FROM \(table.name) WHERE id > ? ORDER BY id LIMIT ?"
        return try decode(type, from: rows, [.integer(Int64(id)), .integer(Int64(limit))])
    }

    func count(_ query: Query<some Entity>) throws -> Int {
        guard let (_, table, selection) = try resolve(query) else { return 0 }
        let rows = try selection.sql(selecting: "1", from: table, isOrdered: false)
        return Int(try connection.integer("SELECT count(*) FROM (\(rows))", selection.arguments))
    }

    /// `rows` is SQL that selects an id and a body.
    func decode<Root: Entity>(_ type: Root.Type, from rows: String, _ arguments: [SQLValue]) throws -> [Root] {
        try connection.rows(rows, arguments) { try coder.decode(type, from: $0) }
    }

    private func resolve<Root: Entity>(_ query: Query<Root>) throws -> (EntityLayout, Table, SelectionSQL)? {
        let layout = try layout(for: Root.self)
        let selection = try SelectionSQL(query.selection, of: layout)
        return try table(of: layout, providing: selection.fields).map { (layout, $0, selection) }
    }

    // MARK: Writing

    func save<Root: Entity>(_ entity: Root) throws {
        let layout = purpose == .migrating ? EntityLayout(name: Root.entityName) : try schema.layout(for: Root.self)
        try entity.validate()
        let key = try coder.key(for: entity.id, of: Root.self)
        let body = try coder.encode(entity, key: key)
        if case .blob = key { try coder.checkKeyIsStable(key, for: entity.id, of: Root.self) }
        try insert(key: key, body: body, values: layout.readFields?(entity, coder) ?? [], as: layout) { stored in
            let merged = coder.body(body, keepingUnknownPropertiesOf: stored, as: Root.self)
            return coder.isSame(stored, merged, as: Root.self) ? nil : merged
        }
    }

    /// Stores the id and the body that are a row's first two columns, byte for byte.
    func insert(row: Statement, as layout: EntityLayout, decodingWith coder: RowCoder) throws {
        let values = try layout.decodeFields?(row, coder) ?? []
        let body = row.data(1)
        try insert(key: row.value(0), body: body, values: values, as: layout) { _ in body }
    }

    /// Fills the fields again, or leaves that for after the migrations, when bodies have been changed in place.
    func noteEditedBodies(of layout: EntityLayout) throws {
        guard var table = try Table(layout.name, in: connection) else { return }
        insertions[layout.name] = nil
        touched.insert(layout.name)
        try table.retireFields(except: [])
        if purpose == .writing { try prepareToInsert(layout).firstRow = .min }
    }

    func firstSavedRow(of layout: EntityLayout) -> Int64? { insertions[layout.name]?.firstRow }

    /// The last step of a write: applies the delete rules, and throws if a reference or a unique field is broken.
    func enforceRules() throws {
        try use {
            try $0.enforceReferences()
            try $0.checkSavedValuesAreUnique()
        }
    }

    func checkAllRules() throws {
        try checkAllReferences()
        try checkAllValuesAreUnique()
    }

    func delete<Root: Entity>(_ type: Root.Type, id: Root.ID) throws -> Int {
        let layout = try layout(for: type)
        guard let table = try Table(layout.name, in: connection) else { return 0 }
        return try delete(layout, from: table, where: "id = ?", [coder.key(for: id, of: type)])
    }

    func delete(_ query: Query<some Entity>) throws -> Int {
        guard let (layout, table, selection) = try resolve(query) else { return 0 }
        let rows = try selection.sql(selecting: "rowid", from: table, isOrdered: false)
        try connection.enlargeCache()
        return try delete(layout, from: table, where: "rowid IN (\(rows))", selection.arguments)
    }

    @discardableResult
    func deleteAll(_ layout: EntityLayout) throws -> Int {
        guard let table = try Table(layout.name, in: connection) else { return 0 }
        return try delete(layout, from: table, where: nil, [])
    }

    @discardableResult
    func delete(_ layout: EntityLayout, from table: Table, where condition: String?, _ arguments: [SQLValue]) throws
        -> Int
    {
        // Without a WHERE, SQLite frees whole pages.
        let filter = condition.map { " WHERE " + $0 } ?? ""
        try log.willDelete(layout.name, from: table, filter, arguments)
        try connection.run("DELETE FROM \(table.name)\(filter)", arguments)
        let count = connection.changedRows
        if count > 0 { touched.insert(layout.name) }
        return count
    }

    /// `replacing` gives the body that takes the place of a stored one, or nil if that has the same value.
    private func insert(
        key: SQLValue, body: Data, values: [SQLValue], as layout: EntityLayout, replacing: (Data) -> Data?
    ) throws {
        try layout.checkStorable(values, key: key)
        var arguments = [key, .utf8(body)]
        if !values.isEmpty { arguments += values }
        let insertion = try insertions[layout.name] ?? prepareToInsert(layout)
        // Saves come in runs of new rows, which need no look-up, or of stored ones.
        if insertion.expectsNewRow, try add(arguments, by: insertion, of: layout) { return }
        var isUnchanged: Bool?
        try connection.run(insertion.lookUpSQL, [key]) { row in
            let stored = row.data(0)
            let changed = replacing(stored)
            arguments[1] = .utf8(changed ?? stored)
            isUnchanged = changed == nil && values.indices.allSatisfy { values[$0] == row.value(Int32($0 + 1)) }
        }
        insertion.expectsNewRow = isUnchanged == nil
        if isUnchanged == nil {
            try add(arguments, by: insertion, of: layout)
        } else if isUnchanged == false {
            try log.willSave(key, of: layout.name, in: insertion.table)
            try connection.run(insertion.replaceSQL, arguments)
            noteSave(by: insertion, of: layout)
        }
    }

    /// Returns false, and changes nothing, if the id is taken.
    @discardableResult
    private func add(_ row: [SQLValue], by insertion: Insertion, of layout: EntityLayout) throws -> Bool {
        try connection.run(insertion.addSQL, row)
        guard connection.changedRows > 0 else { return false }
        noteSave(by: insertion, of: layout)
        try indivisibly { try log.didAdd(row[0], of: layout.name, in: insertion.table) }
        return true
    }

    private func noteSave(by insertion: Insertion, of layout: EntityLayout) {
        if insertion.firstRow == nil { touched.insert(layout.name) }
        insertion.firstRow = min(insertion.firstRow ?? .max, connection.lastInsertedRow)
    }

    /// Consults the catalog in each transaction, since another program may have changed it.
    @discardableResult
    func prepareToInsert(_ layout: EntityLayout) throws -> Insertion {
        let insertion = try indivisibly {
            var table = try Table(layout.name, in: connection) ?? Table(creating: layout.name, in: connection)
            try table.retireFields(except: layout.fields)
            try table.provideFields(of: layout, coder: coder)
            return try Insertion(into: table, fields: layout.fields)
        }
        insertions[layout.name] = insertion
        return insertion
    }
}
