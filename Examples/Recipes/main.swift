import Foundation
import StreamStore

let usage: String = """
    Usage: recipes [FILE | --memory]

    A recipe book whose list redraws from a live query. It is kept in FILE (by default recipes.store),
    or with --memory, only until the program ends. Commands come from standard input, one a line:

      add MINUTES NAME   add a recipe
      step NUMBER TEXT   add a step to a recipe
      delete NUMBER      delete a recipe and its steps
      undo, redo         take back a change of this run, or make it again
      reset              go back to the preloaded recipes
      help               show this text
      quit               leave, as at the end of input
    """

func location(from arguments: [String]) throws -> StoreLocation {
    guard arguments.count <= 1 else { throw Mistake("expected one file or --memory; try --help") }
    let argument: String = arguments.first ?? "recipes.store"
    if argument == "--memory" { return .inMemory }
    guard !argument.hasPrefix("-") else { throw Mistake("unknown option \(argument); try --help") }
    return .file(URL(filePath: argument))
}

/// Reads on demand. `readLine` alone would not end a line at a bare carriage return.
func inputLines() -> some Sequence<String> {
    AnyIterator { readLine() }.lazy.flatMap { $0.components(separatedBy: "\r") }
}

/// Returns whether every command succeeded.
func run(_ store: Store) async throws -> Bool {
    let list = RecipeList(store: store)
    var succeeded = true
    var lineNumber = 0
    for line in inputLines() {
        lineNumber += 1
        do {
            var remark: String?
            switch try Command(line) {
            case .add(let name, let minutes): try await store.addRecipe(name: name, minutes: minutes)
            case .step(let id, let text): try await store.addStep(text, toRecipe: id)
            case .delete(let id): try await store.deleteRecipe(id: id)
            case .undo: remark = try await store.undoCommand()
            case .redo: remark = try await store.redoCommand()
            case .reset: try await store.resetToDefaults()
            case .help: show(usage)
            case .quit: return succeeded
            case nil: continue
            }
            try await list.catchUp()
            if let remark { show(remark) }
        } catch {
            show("recipes: line \(lineNumber): \(error)", on: .standardError)
            succeeded = false
        }
    }
    return succeeded
}

let arguments: [String] = Array(CommandLine.arguments.dropFirst())
if arguments.contains("--help") || arguments.contains("-h") {
    show(usage)
    exit(0)
}
do {
    let succeeded = try await run(.recipeBook(at: location(from: arguments)))
    exit(succeeded ? 0 : 1)
} catch {
    show("recipes: \(error)", on: .standardError)
    exit(1)
}
