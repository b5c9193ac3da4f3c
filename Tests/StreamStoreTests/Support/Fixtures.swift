import Foundation
import Testing

@testable import StreamStore

struct Recipe: Entity {
    var id: Int
    var name: String

    struct Unnamed: Error {}

    func validate() throws {
        if name.isEmpty { throw Unnamed() }
    }
}

struct Dish: Entity {
    var id: Int
    var name: String
    var minutes: Int
    var rating: Double?

    static var fields: [Field<Dish>] {
        [Field("name", \.name), Field("minutes", \.minutes, indexed: true), Field("rating", \.rating)]
    }
}

struct Boom: Error {}

let dal = Recipe(id: 1, name: "Dal")
let pho = Recipe(id: 2, name: "Pho")
let pie = Recipe(id: 3, name: "Pie")

/// A temporary folder that is deleted with the suite instance that holds it.
final class Folder: Sendable {
    let url = FileManager.default.temporaryDirectory.appending(path: "store-tests-\(UUID())")

    init() {
        try? FileManager.default.createDirectory(at: url, withIntermediateDirectories: true)
    }

    deinit {
        chmod(url.path, 0o755)
        try? FileManager.default.removeItem(at: url)
    }

    var file: URL { self["main.store"] }

    subscript(name: String) -> URL { url.appending(path: name) }

    func open(_ entities: any Entity.Type..., migrations: [Migration] = []) throws -> Store {
        try Store(.file(file), entities: entities, migrations: migrations)
    }

    /// Every file's bytes, to show that nothing was changed, added or removed.
    func contents() throws -> [String: Data] {
        let names = try FileManager.default.contentsOfDirectory(atPath: url.path)
        return Dictionary(uniqueKeysWithValues: try names.map { ($0, try Data(contentsOf: self[$0])) })
    }
}

extension Store {
    func all<Root: Entity>(_ type: Root.Type) throws -> [Root] {
        try view.fetch(Query<Root>())
    }

    func save<Root: Entity>(_ entities: Root...) async throws {
        try await write { for entity in entities { try $0.save(entity) } }
    }
}

/// Reaches a file as another program would.
func rawConnection(_ url: URL) throws -> Connection {
    try Connection(address: url.path, name: url.path)
}

func expectError(
    _ kind: StoreError.Kind, naming words: String..., sourceLocation: SourceLocation = #_sourceLocation,
    when body: () async throws -> some Any
) async {
    let error = await #expect(throws: StoreError.self, sourceLocation: sourceLocation) { try await body() }
    guard let error else { return }
    #expect(error.kind == kind, "\(error)", sourceLocation: sourceLocation)
    for word in words { #expect(error.localizedDescription.contains(word), sourceLocation: sourceLocation) }
}

/// Waits for work on other threads without blocking this one.
func eventually(sourceLocation: SourceLocation = #_sourceLocation, _ condition: () throws -> Bool) async throws {
    let deadline = ContinuousClock.now + .seconds(120)
    while try !condition(), ContinuousClock.now < deadline { try await Task.sleep(for: .milliseconds(2)) }
    try #require(try condition(), sourceLocation: sourceLocation)
}

/// Runs blocking work outside the cooperative pool.
func onThread<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
    try await withCheckedThrowingContinuation { continuation in
        Thread.detachNewThread { continuation.resume(with: Result(catching: work)) }
    }
}

struct SeededGenerator: RandomNumberGenerator {
    var state: UInt64

    mutating func next() -> UInt64 {
        state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
        return state ^ state >> 32
    }
}
