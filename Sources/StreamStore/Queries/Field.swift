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
        // Key paths are immutable.
        nonisolated(unsafe) let keyPath: KeyPath<Root, Value> = keyPath
        declaration = FieldDeclaration(name: name, property: Property(keyPath), isIndexed: indexed)
        read = { $0[keyPath: keyPath].storedValue.sql }
    }
}

struct FieldDeclaration: Sendable {
    let name: String
    /// Nil for a column that queries cannot use.
    let property: Property?
    let isIndexed: Bool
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
