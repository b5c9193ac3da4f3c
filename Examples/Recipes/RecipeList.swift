import Foundation
import Stream
import StreamStore

/// Draws the recipes, and draws them again whenever their live query has a new result.
struct RecipeList {
    private static let query: Query<Recipe> = Query<Recipe>().sorted(by: \.sortName)

    private let store: Store
    private let drawn: CurrentValueSubject<[Recipe], Never> = CurrentValueSubject([])
    private let subscription: AnyCancellable

    init(store: Store) {
        self.store = store
        subscription = store.publisher(for: Self.query).sink(
            receiveCompletion: { completion in
                guard case .failure(let error) = completion else { return }
                show("recipes: \(error)", on: .standardError)
                exit(1)
            },
            receiveValue: { [drawn] recipes in
                let rows: [String] = recipes.map { "  \($0.id). \($0.name) (\($0.minutes) min)" }
                show((["Recipes (\(recipes.count))"] + rows).joined(separator: "\n"))
                drawn.send(recipes)
            })
    }

    /// Waits until the list shows what is stored. It is drawn on another thread, which piped input would outrun.
    func catchUp() async throws {
        let stored: [Recipe] = try store.view.fetch(Self.query)
        // If another process wrote to the file just now, this state may never be drawn.
        let arrival: some Publisher<[Recipe], Never> =
            drawn.first { $0 == stored }.timeout(.seconds(5), scheduler: DispatchQueue.global())
        for await _ in arrival.values {}
    }
}

func show(_ text: String, on handle: FileHandle = .standardOutput) {
    try? handle.write(contentsOf: Data((text + "\n").utf8))
}
