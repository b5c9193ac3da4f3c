import Foundation
internal import Stream

/// A store's connections: one that writes and, for a file, others that read beside it.
///
/// Unchecked: `writerLock` protects the writer, `isWriting`, `hasTemporaryTables` and `dataVersion`.
final class Database: @unchecked Sendable {
    private static let idleReaderLimit: Int = 16
    private static let logSizeLimit: Int = 16 << 20

    let schema: Schema
    /// Nil for a store in memory, whose one connection also reads.
    let file: StoreFile?
    private let lockTimeout: Duration
    private let writer: Connection
    private let writerLock = NSRecursiveLock()
    private var isWriting: Bool = false
    private var hasTemporaryTables = false
    /// SQLite changes it for the commits of other connections alone.
    private var dataVersion: Int64 = 0
    private let idleReaders = Locked<[Connection]>([])

    /// Opens the database, and calls `firstContents` if it has to be created.
    init(file: StoreFile?, schema: Schema, lockTimeout: Duration, firstContents: (Session) throws -> Void) throws {
        self.file = file
        self.schema = schema
        self.lockTimeout = lockTimeout
        if let file {
            // SQLite takes a file of one byte for an empty one, and would overwrite it.
            if file.size == 1 { throw StoreError.notAStore(file.path) }
            try file.createFolder()
        }
        writer = try Connection(
            address: file?.path ?? ":memory:", name: file?.path ?? "in-memory store", lockTimeout: lockTimeout)

        writer.keepLogOnClose(file?.hasLog == true)
        let applied: Int? = try Session.run(.reading, on: writer, schema: schema, FileFormat.appliedMigrations)
        writer.keepLogOnClose(false)

        if file != nil { try enableLog() }
        if applied == nil {
            try prepareToWrite()
            try FileFormat.create(on: writer, schema: schema, contents: firstContents)
        }
        try FileFormat.upgrade(writer, schema: schema, applied: applied ?? 0)
        _ = takeOutsideChange()
    }

    deinit {
        // The writer closes last, because only it can fold the log into the file.
        idleReaders.withLock { $0.removeAll() }
    }

    /// Returns the body's value and the names of the entities that it changed.
    func write<Value>(_ body: (Session) throws -> Value) throws -> (value: Value, touched: Set<String>) {
        try writerLock.withLock {
            try prepareToWrite()
            isWriting = true
            defer { isWriting = false }
            return try Session.run(.writing, on: writer, schema: schema) { session in
                // A newer program may have upgraded the file since it was opened.
                _ = try FileFormat.appliedMigrations(in: session)
                return (try body(session), session.touched)
            }
        }
    }

    func read<Value>(_ body: (Session) throws -> Value) throws -> Value {
        guard file == nil else { return try Snapshot(of: self).read(body) }
        // A read inside a snapshot's block meets the same connection, and joins its transaction.
        return try withReader { try Session.run(.reading, on: $0, schema: schema, body) }
    }

    /// For a store in memory. Nil if a write or another thread has its one connection.
    func readWithoutWaiting<Value>(_ body: (Session) throws -> Value) throws -> Value? {
        guard writerLock.try() else { return nil }
        defer { writerLock.unlock() }
        return isWriting ? nil : try read(body)
    }

    /// Keeps the writer's connection from other threads, so that `readWithoutWaiting` succeeds inside `body`.
    func exclusively(_ body: () -> Void) {
        writerLock.withLock(body)
    }

    func withReader<Value>(_ body: (Connection) throws -> Value) throws -> Value {
        guard file != nil else {
            return try writerLock.withLock {
                guard !isWriting else {
                    throw StoreError(
                        .misuse, "a store in memory has no view inside a write; fetch from the transaction")
                }
                return try body(writer)
            }
        }
        let reader = try takeReader()
        defer { putBack(reader) }
        return try body(reader)
    }

    func takeReader() throws -> Connection {
        guard let file else { preconditionFailure("a store in memory has no readers") }
        return try idleReaders.withLock { $0.popLast() }
            ?? Connection(address: file.path, name: file.path, isReadOnly: true, lockTimeout: lockTimeout)
    }

    func putBack(_ reader: Connection) {
        idleReaders.withLock { if $0.count < Self.idleReaderLimit { $0.append(reader) } }
    }

    /// Whether another store or process has committed since the last call. In doubt it has, and a read reports the error.
    func takeOutsideChange() -> Bool {
        writerLock.withLock {
            guard let version = try? writer.integer("PRAGMA data_version") else { return true }
            return exchange(&dataVersion, with: version) != version
        }
    }

    var isLogOverlong: Bool { file?.logSize ?? 0 > Self.logSizeLimit }

    /// Folds the log into the file between two writes, as far as readers allow. It does not sit out a long write.
    func checkpoint() {
        guard writerLock.lock(before: Date(timeIntervalSinceNow: 1)) else { return }
        defer { writerLock.unlock() }
        // A failure loses nothing, and SQLite tries again at the next commit.
        try? writer.run("PRAGMA wal_checkpoint(PASSIVE)")
    }

    /// A program that only reads is spared these tables, and opens that much sooner.
    private func prepareToWrite() throws {
        guard !hasTemporaryTables else { return }
        try writer.transaction(writing: false) {
            try ChangeLog.create(on: writer)
            try UndoHistory.create(on: writer)
        }
        hasTemporaryTables = true
    }

    private func enableLog() throws {
        // SQLite doesn't wait for the lock when two connections switch a new file at once.
        let start: ContinuousClock.Instant = .now
        while true {
            do {
                try writer.run("PRAGMA journal_mode = WAL")
                break
            } catch let error as StoreError where error.kind == .locked {
                guard .now - start < lockTimeout else { throw error }
                Thread.sleep(forTimeInterval: 0.002)
            }
        }
        try writer.run("PRAGMA synchronous = FULL")
        // On Apple's platforms, a plain fsync leaves a commit in the drive's cache. Elsewhere this does nothing.
        try writer.run("PRAGMA fullfsync = ON")
        // Otherwise the log keeps the size of the largest transaction for as long as the store is open.
        try writer.run("PRAGMA journal_size_limit = \(Self.logSizeLimit)")
    }
}
