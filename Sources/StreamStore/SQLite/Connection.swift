internal import CStreamSQLite
import Foundation

/// One SQLite connection.
///
/// Unchecked: `Database` lends each connection to one thread at a time.
final class Connection: @unchecked Sendable {
    private static let statementCacheLimit: Int = 64
    private static let largeCacheKibibytes: Int = 32 << 10
    /// `SQLITE_IOERR_GETTEMPPATH`, which Swift cannot import.
    private static let noTemporaryFolder: Int32 = SQLITE_IOERR | 25 << 8

    /// What errors call the database: the path of the file that its data comes from.
    let name: String
    /// It outlasts a transaction, so that what it has learned serves the next.
    let coder: RowCoder
    private let handle: OpaquePointer?
    private var idleStatements: [String: Statement] = [:]
    /// Kept apart, so that a run of saves does not hash the same SQL each time.
    private var latest: (sql: String, statement: Statement)?
    /// Set while the cache is enlarged.
    private var usualCacheSize: Int64?
    private var isInTransactionBlock = false
    private var collations: [Locale: Collation] = [:]

    /// `address` is an absolute path, a `file:` URI, `:memory:`, or empty for a temporary database.
    init(address: String, name: String, isReadOnly: Bool = false, lockTimeout: Duration = .zero) throws {
        let access: Int32 = isReadOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
        var opened: OpaquePointer?
        let code: Int32 = sqlite3_open_v2(address, &opened, access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nil)
        (self.name, coder) = (name, RowCoder(source: name))
        self.handle = opened
        try check(code)
        sqlite3_busy_timeout(handle, Int32(min(lockTimeout / .milliseconds(1), Double(Int32.max))))
    }

    deinit {
        latest = nil
        idleStatements.removeAll()
        sqlite3_close_v2(handle)
        collations = [:]
    }

    var isInTransaction: Bool { sqlite3_get_autocommit(handle) == 0 }

    /// How many rows the latest INSERT, UPDATE or DELETE changed.
    var changedRows: Int { Int(sqlite3_changes(handle)) }

    var lastInsertedRow: Int64 { sqlite3_last_insert_rowid(handle) }

    /// Closing normally folds the write-ahead log into the file, which must not happen to a file that isn't ours.
    func keepLogOnClose(_ keeps: Bool) {
        _ = stream_sqlite_keep_log_on_close(handle, keeps ? 1 : 0)
    }

    func run(_ sql: String, _ arguments: [SQLValue] = [], eachRow: (Statement) throws -> Void = { _ in }) throws {
        let statement: Statement = try takeStatement(for: sql)
        defer { putBack(statement, for: sql) }
        for (offset, argument) in arguments.enumerated() {
            try check(statement.bind(argument, at: Int32(offset + 1)))
        }
        while true {
            let code: Int32 = sqlite3_step(statement.handle)
            if code == SQLITE_DONE { return }
            guard code == SQLITE_ROW else { throw error(for: code) }
            try eachRow(statement)
        }
    }

    func rows<Row>(_ sql: String, _ arguments: [SQLValue] = [], _ read: (Statement) throws -> Row) throws -> [Row] {
        var rows: [Row] = []
        try run(sql, arguments) { rows.append(try read($0)) }
        return rows
    }

    /// The first column of the first row, or zero without a row.
    func integer(_ sql: String, _ arguments: [SQLValue] = []) throws -> Int64 {
        try rows(sql, arguments) { $0.integer(0) }.first ?? 0
    }

    /// Commits when `body` returns and rolls back when it, or the commit, throws. Inside another, it is part of that.
    func transaction<Value>(writing: Bool, _ body: () throws -> Value) throws -> Value {
        if isInTransactionBlock { return try body() }
        try run(writing ? "BEGIN IMMEDIATE" : "BEGIN")
        isInTransactionBlock = true
        defer {
            isInTransactionBlock = false
            if isInTransaction { try? run("ROLLBACK") }
            if let size = usualCacheSize.take() { try? run("PRAGMA cache_size = \(size)") }
        }
        let value: Value = try body()
        try run("COMMIT")
        return value
    }

    /// Lets the cache grow until the transaction ends. A delete of many rows visits the pages of each index in no order,
    /// and with the usual cache would write and read them again and again.
    func enlargeCache() throws {
        guard usualCacheSize == nil else { return }
        usualCacheSize = try integer("PRAGMA cache_size")
        try run("PRAGMA cache_size = -\(Self.largeCacheKibibytes)")
    }

    /// The name under which SQL orders text as readers of `locale` do.
    func collation(for locale: Locale) throws -> String {
        if let known = collations[locale] { return known.name }
        let collation = Collation(name: "alphabetical_\(collations.count)", locale: locale)
        try check(collation.register(with: handle))
        collations[locale] = collation
        return collation.name
    }

    /// Replaces this database, page by page, with a snapshot of `source`.
    func copyPages(from source: Connection) throws {
        guard let backup = sqlite3_backup_init(handle, "main", source.handle, "main") else {
            throw StoreError(.other, "\(name): \(String(cString: sqlite3_errmsg(handle)))")
        }
        let code: Int32 = sqlite3_backup_step(backup, -1)
        sqlite3_backup_finish(backup)
        guard code == SQLITE_DONE else { throw error(for: code) }
    }

    /// A running statement is out of the cache, so its rows may be handled by running the same SQL again.
    private func takeStatement(for sql: String) throws -> Statement {
        if latest?.sql == sql, let statement = latest.take()?.statement { return statement }
        return try idleStatements.removeValue(forKey: sql) ?? prepare(sql)
    }

    private func putBack(_ statement: Statement, for sql: String) {
        statement.reset()
        guard let displaced = exchange(&latest, with: (sql, statement)) else { return }
        if idleStatements.count >= Self.statementCacheLimit { idleStatements.removeAll() }
        idleStatements[displaced.sql] = displaced.statement
    }

    private func prepare(_ sql: String) throws -> Statement {
        var prepared: OpaquePointer?
        let code: Int32 = sqlite3_prepare_v2(handle, sql, -1, &prepared, nil)
        guard let prepared else { throw error(for: code) }
        return Statement(handle: prepared)
    }

    private func check(_ code: Int32) throws {
        guard code == SQLITE_OK else { throw error(for: code) }
    }

    private func error(for code: Int32) -> StoreError {
        let detail = String(cString: sqlite3_errmsg(handle))
        switch code {
        case SQLITE_NOTADB: return .notAStore(name)
        case SQLITE_CORRUPT: return StoreError(.corrupt, "\(name): the file is corrupt (\(detail))")
        case SQLITE_BUSY: return StoreError(.locked, "\(name): the database is locked by another connection")
        case SQLITE_FULL: return StoreError(.diskFull, "\(name): the disk is full")
        case SQLITE_TOOBIG: return StoreError(.unstorableValue, "\(name): a value is larger than SQLite allows")
        case SQLITE_READONLY, SQLITE_PERM: return .readOnly(name)
        case SQLITE_IOERR where sqlite3_extended_errcode(handle) == Self.noTemporaryFolder:
            return StoreError(
                .readOnly,
                "\(name): SQLite needs a temporary folder, and can write to none of $SQLITE_TMPDIR, $TMPDIR, /var/tmp, "
                    + "/usr/tmp, /tmp and the current folder")
        case SQLITE_CANTOPEN, SQLITE_IOERR:
            let number: Int32 = sqlite3_system_errno(handle)
            return number == 0 ? StoreError(.fileSystem, "\(name): \(detail)") : .system(number, path: name)
        case _ where detail == "too many SQL variables":
            return StoreError(.misuse, "\(name): a query has more values than SQLite allows")
        default: return StoreError(.other, "\(name): \(detail)")
        }
    }
}
