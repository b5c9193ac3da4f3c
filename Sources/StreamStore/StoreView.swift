/// Reads what a store has committed, on the caller's thread.
///
/// Each call sees one consistent state. Use `snapshot(_:)` to share that state between calls. On a file, reading
/// never waits for a writer.
public struct StoreView: Sendable {
    let database: Database
    /// Set inside `snapshot(_:)`.
    var pinned: Session?

    /// Returns the entities that a query selects.
    public func fetch<Root: Entity>(_ query: Query<Root>) throws -> [Root] {
        try read { try $0.fetch(query) }
    }

    /// Returns the entity with an id, if there is one.
    public func fetch<Root: Entity>(_ type: Root.Type, id: Root.ID) throws -> Root? {
        try read { try $0.fetch(type, id: id) }
    }

    /// Counts the entities that a query selects, without decoding them.
    public func count(_ query: Query<some Entity>) throws -> Int {
        try read { try $0.count(query) }
    }

    /// Calls `body` with a view that stays at the present state, and that is an error to use after `body` ends.
    public func snapshot<Value>(_ body: (StoreView) throws -> Value) throws -> Value {
        try read { try body(StoreView(database: database, pinned: $0)) }
    }

    private func read<Value>(_ body: (Session) throws -> Value) throws -> Value {
        if let pinned { return try pinned.use(body) }
        return try database.read(body)
    }
}
