/// Changes a store, all or nothing. Its reads see its own changes.
///
/// A transaction works inside the block that received it, on that block's thread. Any other use throws.
public final class StoreTransaction: Sendable {
    private let session: Session

    init(session: Session) {
        self.session = session
    }

    /// Validates an entity and stores it, in place of any other with its id.
    ///
    /// Stored properties that the type does not know are kept.
    /// Saving what is already stored is no write: it makes no undo step, no conflict and no live result.
    /// Throws what `validate()` throws, or a `StoreError` if the entity would not come back as it is.
    public func save(_ entity: some Entity) throws {
        try session.use { try $0.save(entity) }
    }

    /// Deletes the stored entity that has this one's id, and returns whether there was one.
    @discardableResult
    public func delete<Root: Entity>(_ entity: Root) throws -> Bool {
        try delete(Root.self, id: entity.id)
    }

    /// Deletes the entity with an id, and returns whether there was one.
    @discardableResult
    public func delete<Root: Entity>(_ type: Root.Type, id: Root.ID) throws -> Bool {
        try session.use { try $0.delete(type, id: id) > 0 }
    }

    /// Deletes the entities that a query selects, and returns how many there were.
    @discardableResult
    public func delete(_ query: Query<some Entity>) throws -> Int {
        try session.use { try $0.delete(query) }
    }

    /// Deletes every entity of a type, and returns how many there were.
    @discardableResult
    public func deleteAll(_ type: (some Entity).Type) throws -> Int {
        try session.use { try $0.deleteAll($0.layout(for: type)) }
    }

    /// Replaces every entity of one type with what `transform` makes of it, or with nothing where it returns `nil`.
    ///
    /// This is the usual body of a migration. If the two types differ in `entityName`, the entities move. A result
    /// whose id is taken fails the transaction, so that no entity is overwritten unnoticed. Stored properties that
    /// `Old` does not know are dropped.
    public func convert<Old: Entity, New: Entity>(_ type: Old.Type, _ transform: (Old) throws -> New?) throws {
        let converted: [New] = try fetch(Query<Old>()).compactMap(transform)
        try session.indivisibly {
            try deleteAll(type)
            let expected: Int = try count(Query<New>()) + converted.count
            for entity in converted { try save(entity) }
            guard try count(Query<New>()) == expected else {
                throw StoreError(.misuse, "converting \(Old.entityName) gave two of \(New.entityName) the same id")
            }
        }
    }

    /// Gives every stored entity of a type that lacks it the property with the coding key `name`.
    ///
    /// This is the migration for a new property that is not optional, and needs no old type. The rest of each row stays
    /// exactly as it is stored, and `validate()` does not run. It holds one row in memory at a time.
    public func addProperty(_ name: String, to type: (some Entity).Type, value: some Encodable) throws {
        try session.use { try $0.addProperty(name, to: type, value: value) }
    }

    /// Returns the entities that a query selects.
    public func fetch<Root: Entity>(_ query: Query<Root>) throws -> [Root] {
        try session.use { try $0.fetch(query) }
    }

    /// Returns the entity with an id, if there is one.
    public func fetch<Root: Entity>(_ type: Root.Type, id: Root.ID) throws -> Root? {
        try session.use { try $0.fetch(type, id: id) }
    }

    /// Counts the entities that a query selects, without decoding them.
    public func count(_ query: Query<some Entity>) throws -> Int {
        try session.use { try $0.count(query) }
    }
}
