import Foundation

/// What a program declares about one kind of entity, with the Swift type erased.
struct EntityLayout: Sendable {
    let name: String
    /// The keys of the references, which are always indexed, and then the declared fields.
    private(set) var fields: [FieldDeclaration] = []
    private(set) var references: [ReferenceDeclaration] = []
    /// Decodes a row and returns its fields' values. Nil for an entity that the program doesn't know.
    private(set) var decodeFields: (@Sendable (Statement, RowCoder) throws -> [SQLValue])?
    /// Nil if there are no fields.
    private(set) var readFields: (@Sendable (any Entity, RowCoder) throws -> [SQLValue])?
    /// Whether two bodies hold the same value.
    private(set) var isSame: @Sendable (Data, Data, RowCoder) -> Bool = { old, new, _ in old == new }
    /// Whether a body may have been saved by an earlier version of the type.
    private(set) var fits: @Sendable (Data, RowCoder) -> Bool = { _, _ in false }

    var hasUniqueFields: Bool { fields.contains(where: \.isUnique) }

    /// A layout that keeps rows as they are and fills no fields.
    init(name: String) {
        self.name = name
    }

    init<Root: Entity>(_ type: Root.Type) throws {
        let (declared, keys) = (Root.fields, Root.references)
        name = Root.entityName
        references = keys.map(\.declaration)
        fields = references.map(\.field) + declared.map(\.declaration)
        let values: @Sendable (Root, RowCoder) throws -> [SQLValue] = { root, coder in
            try keys.map { try $0.read(root, coder) } + declared.map { $0.read(root) }
        }
        if !fields.isEmpty {
            readFields = { entity, coder in try (entity as? Root).map { try values($0, coder) } ?? [] }
        }
        decodeFields = { row, coder in try values(coder.decode(Root.self, from: row), coder) }
        isSame = { $2.isSame($0, $1, as: Root.self) }
        fits = { $1.isLikely($0, of: Root.self) }
        if let repeated = references.map(\.name).firstRepeated {
            throw StoreError(.misuse, "\(name) declares two references named \"\(repeated)\"")
        }
        if let fixed = references.first(where: { $0.rule == .clear && $0.clearKeys == nil }) {
            throw StoreError(
                .misuse, "the reference \"\(fixed.name)\" of \(name) cannot be cleared: its key is not an optional var")
        }
        if let repeated = fields.map(\.name).firstRepeated {
            throw StoreError(.misuse, "\(name) declares two fields named \"\(repeated)\"")
        }
    }

    func field(for property: Property) throws -> FieldDeclaration {
        guard let field = fields.first(where: { $0.property == property }) else {
            throw StoreError(.misuse, "a query uses \(property.keyPath), which is not declared in \(name).fields")
        }
        return field
    }

    func checkStorable(_ values: [SQLValue], key: SQLValue) throws {
        guard let index = values.firstIndex(where: \.isNaN) else { return }
        throw StoreError(.unstorableValue, "\(name) with id \(key) cannot be stored: \"\(fields[index].name)\" is NaN")
    }
}
