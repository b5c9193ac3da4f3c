import Foundation

/// What a program declares about one kind of entity, with the Swift type erased.
struct EntityLayout: Sendable {
    let name: String
    private(set) var fields: [FieldDeclaration] = []
    /// Decodes a row and returns its fields' values. Nil for an entity that the program doesn't know.
    private(set) var decodeFields: (@Sendable (Data, JSONDecoder) throws -> [SQLValue])?
    /// Nil if there are no fields.
    private(set) var readFields: (@Sendable (any Entity) -> [SQLValue])?

    /// A layout that keeps rows as they are and fills no fields.
    init(name: String) {
        self.name = name
    }

    init<Root: Entity>(_ type: Root.Type) throws {
        let declared: [Field<Root>] = Root.fields
        name = Root.entityName
        fields = declared.map(\.declaration)
        if !declared.isEmpty {
            readFields = { entity in
                guard let root = entity as? Root else { return [] }
                return declared.map { $0.read(root) }
            }
        }
        decodeFields = { body, decoder in
            let root: Root = try decoder.decode(Root.self, from: body)
            return declared.map { $0.read(root) }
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
