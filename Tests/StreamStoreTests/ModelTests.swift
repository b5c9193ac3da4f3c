import StreamStore
import Testing

/// Random writes, undos and redos, against a model of the references and the history in plain Swift.
@Suite struct StoreModelTests {
    private enum Row: Hashable {
        case shelf(String)
        case jar(Int)
        case note(Int)
        case loan(Int)
    }

    private enum Change {
        case save(any Entity)
        case delete(Row)

        init(using random: inout SeededGenerator) {
            func number() -> Int { .random(in: 1...6, using: &random) }
            func shelf() -> String { ["top", "low", "new"][number() % 3] }
            func optional() -> Int? { number() > 3 ? nil : number() }
            self =
                switch Int.random(in: 0..<16, using: &random) {
                case 0..<3: .save(Shelf(id: shelf()))
                case 3..<8: .save(Jar(id: number(), shelfID: shelf(), outerID: optional()))
                case 8..<10: .save(Note(id: number(), jarID: number()))
                case 10: .save(Loan(id: number() % 2, jarID: number()))
                case 11: .delete(.shelf(shelf()))
                case 12..<14: .delete(.jar(number()))
                case 14: .delete(.note(number()))
                default: .delete(.loan(number() % 2))
                }
        }

        func apply(to transaction: StoreTransaction) throws {
            switch self {
            case .save(let entity): try transaction.save(entity)
            case .delete(.shelf(let id)): try transaction.delete(Shelf.self, id: id)
            case .delete(.jar(let id)): try transaction.delete(Jar.self, id: id)
            case .delete(.note(let id)): try transaction.delete(Note.self, id: id)
            case .delete(.loan(let id)): try transaction.delete(Loan.self, id: id)
            }
        }
    }

    private struct Model {
        struct Step {
            let rows: Set<Row>
            var other: Kitchen.Contents
            var isOvertaken = false
        }

        var contents: Kitchen.Contents
        /// What can be undone, and what can be redone.
        var stacks: [[Step]] = [[], []]

        /// Returns whether the write commits.
        mutating func write(_ changes: [Change], isNamed: Bool) -> Bool {
            var (next, touched) = (contents, Set<Row>())
            func set(_ row: Row, to entity: (any Entity)?) {
                if entity != nil || Self.entity(row, in: next) != nil { touched.insert(row) }
                Self.set(row, to: entity, in: &next)
            }
            for change in changes {
                switch change {
                case .save(let entity): set(Self.row(of: entity), to: entity)
                case .delete(let row): set(row, to: nil)
                }
            }
            func isGone(_ row: Row?) -> Bool {
                row.map { touched.contains($0) && Self.entity($0, in: next) == nil } ?? false
            }
            while let jar = next.jars.values.first(where: {
                isGone(.shelf($0.shelfID)) || isGone($0.outerID.map(Row.jar))
            }) {
                set(.jar(jar.id), to: nil)
            }
            for note in next.notes.values where isGone(note.jarID.map(Row.jar)) {
                set(.note(note.id), to: Note(id: note.id))
            }
            guard next.isIntact else { return false }
            let rows = touched.filter {
                "\(Self.entity($0, in: contents) as Any)" != "\(Self.entity($0, in: next) as Any)"
            }
            if !isNamed {
                for stack in 0...1 { overtake(rows, in: stack) }
            } else if !rows.isEmpty {
                stacks = [stacks[0] + [Step(rows: rows, other: contents)], []]
            }
            contents = next
            return true
        }

        /// Nil for a conflict.
        mutating func move(from stack: Int) -> Bool? {
            guard var step = stacks[stack].popLast() else { return false }
            var next = contents
            for row in step.rows { Self.set(row, to: Self.entity(row, in: step.other), in: &next) }
            guard !step.isOvertaken, next.isIntact else {
                overtake(step.rows, in: stack)
                return nil
            }
            (step.other, contents) = (contents, next)
            stacks[1 - stack].append(step)
            return true
        }

        private mutating func overtake(_ rows: Set<Row>, in stack: Int) {
            for index in stacks[stack].indices where !stacks[stack][index].rows.isDisjoint(with: rows) {
                stacks[stack][index].isOvertaken = true
            }
        }

        private static func row(of entity: any Entity) -> Row {
            switch entity {
            case let jar as Jar: .jar(jar.id)
            case let note as Note: .note(note.id)
            case let loan as Loan: .loan(loan.id)
            default: .shelf("\(entity.id)")
            }
        }

        private static func entity(_ row: Row, in contents: Kitchen.Contents) -> (any Entity)? {
            switch row {
            case .shelf(let id): contents.shelves[id]
            case .jar(let id): contents.jars[id]
            case .note(let id): contents.notes[id]
            case .loan(let id): contents.loans[id]
            }
        }

        private static func set(_ row: Row, to entity: (any Entity)?, in contents: inout Kitchen.Contents) {
            switch row {
            case .shelf(let id): contents.shelves[id] = entity as? Shelf
            case .jar(let id): contents.jars[id] = entity as? Jar
            case .note(let id): contents.notes[id] = entity as? Note
            case .loan(let id): contents.loans[id] = entity as? Loan
            }
        }
    }

    private func result<Value>(of work: () async throws -> Value, failing kind: StoreError.Kind) async throws -> Value?
    {
        do { return try await work() } catch let error as StoreError where error.kind == kind { return nil }
    }

    /// Odd seeds mix in unnamed writes. Without those, undoing everything must restore the start.
    @Test(arguments: 0..<20 as Range<UInt64>) func theStoreAgreesWithTheModel(seed: UInt64) async throws {
        let folder = Folder()
        let store = try Kitchen.open(seed < 4 ? .file(folder.file) : .inMemory)
        let start = try Kitchen.Contents(store.view)
        let live = Watcher(store.publisher(reading: Kitchen.Contents.init))
        var (model, random) = (Model(contents: start), SeededGenerator(state: seed))
        // It goes on until there is a history worth undoing.
        for round in 0..<1000 where round < 100 || seed % 2 == 0 && model.stacks[0].count <= 10 {
            switch Int.random(in: 0..<10, using: &random) {
            case 0..<2:
                #expect(try await result(of: store.undo, failing: .undoConflict) == model.move(from: 0))
            case 2..<4:
                #expect(try await result(of: store.redo, failing: .undoConflict) == model.move(from: 1))
            case let kind:
                let isNamed = kind > 4 || seed % 2 == 0
                let changes = (0...Int.random(in: 0..<3, using: &random)).map { _ in Change(using: &random) }
                let body: @Sendable (StoreTransaction) throws -> Void = {
                    for change in changes { try change.apply(to: $0) }
                }
                let committed: Void? = try await result(
                    of: { try await isNamed ? store.write(undoName: "Edit", body) : store.write(body) },
                    failing: .brokenReference)
                #expect((committed != nil) == model.write(changes, isNamed: isNamed))
            }
            try #require(try Kitchen.Contents(store.view) == model.contents)
        }
        try await eventually { live.values.last == model.contents }
        #expect(live.values.allSatisfy { $0.isIntact })
        live.subscription?.cancel()
        guard seed % 2 == 0 else { return }
        #expect(model.stacks[0].count > 10)
        while try await store.undo() {}
        #expect(try Kitchen.Contents(store.view) == start)
    }
}
