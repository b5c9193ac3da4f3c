/// A value that a store keeps, one per `id`.
///
///     struct Recipe: Entity {
///         var id: Int
///         var name: String
///     }
public protocol Entity: Codable, Identifiable, Equatable, Sendable where ID: Codable {
    /// The name that values are stored under: by default, the type's unqualified name.
    ///
    /// State the old name here when you rename the type.
    static var entityName: String { get }

    /// The properties that queries may filter and sort by: by default, none.
    static var fields: [Field<Self>] { get }

    /// The properties that hold the ids of other entities, which the store keeps from dangling: by default, none.
    static var references: [Reference<Self>] { get }

    /// Runs on every save. The save throws whatever this throws, which rolls the transaction back.
    func validate() throws
}

extension Entity {
    /// The type's unqualified name.
    public static var entityName: String { String(describing: Self.self) }

    /// No fields.
    public static var fields: [Field<Self>] { [] }

    /// No references.
    public static var references: [Reference<Self>] { [] }

    /// Accepts every value.
    public func validate() throws {}
}
