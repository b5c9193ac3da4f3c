/// A named change to stored data, applied once to each store that was created before it.
///
///     Migration("minutes become seconds") { transaction in
///         try transaction.convert(OldDish.self) { Dish(id: $0.id, seconds: $0.minutes * 60) }
///     }
///
/// Add migrations at the end of the store's list, and never rename, reorder or remove one that has shipped.
public struct Migration: Sendable {
    let name: String
    let body: @Sendable (StoreTransaction) throws -> Void

    /// Creates a migration whose body takes effect whole or not at all, and may use entity types that the store doesn't list.
    public init(_ name: String, _ body: @escaping @Sendable (StoreTransaction) throws -> Void) {
        self.name = name
        self.body = body
    }
}
