import StreamStore

/// Entities that use every rule: shelves hold jars, which hold other jars, and a note may be on a jar.
enum Kitchen {
    struct Shelf: Entity {
        var id: String
    }

    struct Jar: Entity {
        var id: Int
        var shelfID: String
        var outerID: Int?

        static var references: [Reference<Jar>] {
            [
                Reference("shelf", \.shelfID, to: Shelf.self, onDelete: .cascade),
                Reference("outer", \.outerID, to: Jar.self, onDelete: .cascade),
            ]
        }
    }

    struct Note: Entity {
        var id: Int
        var jarID: Int?

        static var references: [Reference<Note>] { [Reference("jar", \.jarID, to: Jar.self, onDelete: .clear)] }
    }

    struct Loan: Entity {
        var id: Int
        var jarID: Int

        static var references: [Reference<Loan>] { [Reference("lent jar", \.jarID, to: Jar.self, onDelete: .refuse)] }
    }

    static let entities: [any Entity.Type] = [Shelf.self, Jar.self, Note.self, Loan.self]

    /// Jar 2 is inside jar 1, and has a note.
    static func open(_ location: StoreLocation) throws -> Store {
        try Store(location, entities: entities) { defaults in
            try defaults.save(Note(id: 1, jarID: 2))
            try defaults.save(Jar(id: 1, shelfID: "top"))
            try defaults.save(Jar(id: 2, shelfID: "low", outerID: 1))
            try defaults.save(Jar(id: 3, shelfID: "low"))
            for id in ["top", "low"] { try defaults.save(Shelf(id: id)) }
        }
    }

    struct Contents: Equatable {
        var shelves: [String: Shelf] = [:]
        var jars: [Int: Jar] = [:]
        var notes: [Int: Note] = [:]
        var loans: [Int: Loan] = [:]

        init(_ view: StoreView) throws {
            func all<Root: Entity>() throws -> [Root.ID: Root] {
                Dictionary(uniqueKeysWithValues: try view.fetch(Query<Root>()).map { ($0.id, $0) })
            }
            (shelves, jars, notes, loans) = try (all(), all(), all(), all())
        }

        var isIntact: Bool {
            let jarIDs =
                jars.values.compactMap(\.outerID) + notes.values.compactMap(\.jarID) + loans.values.map(\.jarID)
            return jars.values.allSatisfy { shelves[$0.shelfID] != nil } && jarIDs.allSatisfy { jars[$0] != nil }
        }
    }
}

typealias Shelf = Kitchen.Shelf
typealias Jar = Kitchen.Jar
typealias Note = Kitchen.Note
typealias Loan = Kitchen.Loan
