public import Foundation

/// Keeps `Codable` values in SQLite, and publishes the results of queries as they change.
///
/// Change it with `write(_:)`, read it through `view`, and watch it with `publisher(for:)`. The database closes
/// when the store, its views and its live queries have all been released.
public final class Store: Sendable {
    let database: Database
    let writer: Writer
    private let seed: URL?
    private let defaults: (@Sendable (StoreTransaction) throws -> Void)?

    /// Opens a store, creating or migrating it on the caller's thread if need be.
    ///
    /// - Parameters:
    ///   - location: Where the data is kept.
    ///   - entities: The types to read and write. Stored entities of other types are left untouched, but opening fails
    ///     if a type that is new to the file seems to be one of those under another name.
    ///   - migrations: Every migration so far, oldest first.
    ///   - lockTimeout: How long a write waits for another process's write before it fails.
    ///   - defaults: Fills the store when it is created, unless it starts from a bundled file, and on each reset.
    /// - Throws: A `StoreError`, or what `defaults` throws.
    public init(
        _ location: StoreLocation,
        entities: [any Entity.Type],
        migrations: [Migration] = [],
        lockTimeout: Duration = .seconds(5),
        defaults: (@Sendable (StoreTransaction) throws -> Void)? = nil
    ) throws {
        guard lockTimeout >= .zero else {
            throw StoreError(.misuse, "lockTimeout must be zero or more, not \(lockTimeout)")
        }
        let schema = try Schema(entities: entities, migrations: migrations)
        let file: StoreFile? = try location.file.map(StoreFile.init)
        // Read first when there is no file yet, so that a bad bundled file leaves nothing behind.
        let archive: Archive? = try file?.size == nil ? location.seed.map { try Archive($0, schema: schema) } : nil
        database = try Database(file: file, schema: schema, lockTimeout: lockTimeout) { session in
            if let seed = location.seed {
                try (archive ?? Archive(seed, schema: schema)).load(into: session, includingUnlisted: true)
            } else {
                try defaults?(StoreTransaction(session: session))
            }
        }
        writer = Writer(database)
        seed = location.seed
        self.defaults = defaults
    }

    /// Reads what has been committed.
    public var view: StoreView { StoreView(database: database) }

    /// Runs `body` as one transaction, off the caller's thread and after all earlier writes.
    ///
    /// The transaction commits when `body` returns, and rolls back when it throws. When this method returns, the
    /// changes are on disk. Cancelling the calling task does not stop it. References and unique fields are enforced
    /// at the commit.
    @discardableResult
    public func write<Value: Sendable>(
        _ body: @escaping @Sendable (StoreTransaction) throws -> Value
    ) async throws -> Value {
        try await perform(on: writer.queue) { store in
            try store.writer.commit { try body(StoreTransaction(session: $0)) }
        }
    }

    /// Replaces the listed entities with the defaults, in one transaction, and clears the undo history and the jobs.
    ///
    /// A store that has no `defaults` closure returns to the bundled file that it started from, or else is emptied.
    /// Live queries carry on.
    public func resetToDefaults() async throws {
        try await perform(on: writer.queue) { store in
            if store.defaults == nil, let seed = store.seed {
                return try store.replaceContents(with: seed, includingUnlisted: false)
            }
            try store.writer.replaceContents { try store.defaults?(StoreTransaction(session: $0)) }
        }
    }

    /// Writes a snapshot of the store as one self-contained file.
    ///
    /// An earlier backup at `url` is replaced atomically. Any other file there is an error, and is left alone.
    public func backup(to url: URL) async throws {
        try await perform(on: DispatchQueue(label: "StreamStore.backup")) { try Backup.write($0.database, to: url) }
    }

    /// Replaces the store's contents with a backup's, in one transaction, and clears the undo history.
    ///
    /// An older backup is migrated on the way. The file itself is only read. Live queries carry on.
    public func restore(from url: URL) async throws {
        try await perform(on: writer.queue) { try $0.replaceContents(with: url, includingUnlisted: true) }
    }

    private func replaceContents(with url: URL, includingUnlisted: Bool) throws {
        let archive = try Archive(url, schema: database.schema)
        try writer.replaceContents { try archive.load(into: $0, includingUnlisted: includingUnlisted) }
    }

    func perform<Value: Sendable>(
        on queue: DispatchQueue, _ work: @escaping @Sendable (Store) throws -> Value
    ) async throws -> Value {
        // The caller alone keeps the store alive, so releasing it after the call closes the file there and then.
        defer { withExtendedLifetime(self) {} }
        return try await withCheckedThrowingContinuation { continuation in
            queue.async { [unowned self] in
                let result: Result<Value, any Error> = Result { try work(self) }
                continuation.resume(with: result)
            }
        }
    }
}
