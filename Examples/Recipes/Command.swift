import StreamStore

/// One line of input.
enum Command {
    case add(name: String, minutes: Int)
    case delete(id: Int)
    case reset
    case help
    case quit

    /// Nil for a blank line.
    init?(_ line: String) throws {
        let words: [Substring] = line.split { $0.isWhitespace || $0 == "\u{FEFF}" }
        guard let verb = words.first?.lowercased() else { return nil }
        switch verb {
        case "add":
            guard words.count > 2, let minutes = Int(words[1]) else { throw Mistake("expected: add MINUTES NAME") }
            self = .add(name: words.dropFirst(2).joined(separator: " "), minutes: minutes)
        case "delete":
            guard words.count == 2, let id = Int(words[1]) else { throw Mistake("expected: delete NUMBER") }
            self = .delete(id: id)
        case "reset":
            guard words.count == 1 else { throw Mistake("expected: reset") }
            self = .reset
        case "help":
            self = .help
        case "quit":
            self = .quit
        default:
            throw Mistake("unknown command \"\(verb.prefix(40))\"; try help")
        }
    }
}

extension Store {
    func addRecipe(name: String, minutes: Int) async throws {
        try await write { transaction in
            let last: Recipe? = try transaction.fetch(Query<Recipe>().sorted(by: \.id, ascending: false).limit(1)).first
            try transaction.save(Recipe(id: (last?.id ?? 0) + 1, name: name, minutes: minutes))
        }
    }

    func deleteRecipe(id: Int) async throws {
        guard try await write({ try $0.delete(Recipe.self, id: id) }) else { throw Mistake("there is no recipe \(id)") }
    }
}
