/// Everything that a program declares about a store.
struct Schema: Sendable {
    let migrations: [Migration]
    private var layoutsByType: [ObjectIdentifier: EntityLayout] = [:]

    init(entities: [any Entity.Type], migrations: [Migration]) throws {
        self.migrations = migrations
        for type in entities { layoutsByType[ObjectIdentifier(type)] = try EntityLayout(type) }
        if let repeated = layouts.map(\.name).firstRepeated {
            throw StoreError(.misuse, "two entity types are named \"\(repeated)\"; give one another entityName")
        }
        if let repeated = migrations.map(\.name).firstRepeated {
            throw StoreError(.misuse, "two migrations are named \"\(repeated)\"")
        }
    }

    var layouts: [EntityLayout] { layoutsByType.values.sorted { $0.name < $1.name } }

    func layout(for type: (some Entity).Type) throws -> EntityLayout {
        guard let layout = layoutsByType[ObjectIdentifier(type)] else {
            throw StoreError(.misuse, "\(type) is not among the entities that the store was opened with")
        }
        return layout
    }
}

extension [String] {
    var firstRepeated: String? {
        var seen: Set<String> = []
        return first { !seen.insert($0).inserted }
    }
}
