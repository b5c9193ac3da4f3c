/// A property of an entity that queries may filter and sort by.
///
/// Each field has a column of its own, which is filled from the stored entities when it is first declared.
public struct Field<Root: Entity>: Sendable {
    let declaration: FieldDeclaration
    let read: @Sendable (Root) -> SQLValue

    /// Declares a field.
    ///
    /// - Parameters:
    ///   - name: Identifies the field in the file. Choose a new one when the property's meaning changes.
    ///   - keyPath: A stored, nested or computed property that depends on the entity alone.
    ///   - indexed: Whether to keep an index, which speeds up filtering and sorting and slows down saving.
    public init<Value: FieldValue>(_ name: String, _ keyPath: KeyPath<Root, Value>, indexed: Bool = false) {
        self.init(name, keyPath, indexed: indexed, unique: false)
    }

    /// Declares a field that, with `unique`, is indexed and has a different value in each entity, apart from `nil`.
    ///
    /// That is checked when a write commits, so two values can be swapped, and when the store opens. A clash is a
    /// `StoreError` of kind `duplicateValue`.
    public init<Value: FieldValue>(_ name: String, _ keyPath: KeyPath<Root, Value>, indexed: Bool = false, unique: Bool)
    {
        // Key paths are immutable.
        nonisolated(unsafe) let keyPath: KeyPath<Root, Value> = keyPath
        declaration = FieldDeclaration(
            name: name, property: Property(keyPath), isIndexed: indexed || unique, isUnique: unique)
        read = { $0[keyPath: keyPath].storedValue.sql }
    }
}

struct FieldDeclaration: Sendable {
    let name: String
    /// Nil for a column that queries cannot use.
    let property: Property?
    let isIndexed: Bool
    var isUnique = false
}

/// Identifies a property, which is how a query finds its field.
///
/// Unchecked: key paths are immutable.
struct Property: Hashable, @unchecked Sendable {
    let keyPath: AnyKeyPath

    init(_ keyPath: AnyKeyPath) {
        self.keyPath = keyPath
    }
}
