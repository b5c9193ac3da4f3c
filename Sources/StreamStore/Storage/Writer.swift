import Dispatch
internal import Stream

/// Orders a store's commits, and tells live queries which entities each one touched.
struct Writer: Sendable {
    let queue: DispatchQueue = DispatchQueue(label: "StreamStore.write")
    private let database: Database
    /// The commits so far, by entity. A subject keeps only its newest count for a subscriber without demand.
    private let counts: [String: CurrentValueSubject<UInt64, Never>]

    init(_ database: Database) {
        self.database = database
        counts = Dictionary(uniqueKeysWithValues: database.schema.layouts.map { ($0.name, CurrentValueSubject(0)) })
    }

    /// An entity that isn't listed never changes, and its query fails the first time that it runs.
    func commits(of entityName: String) -> CurrentValueSubject<UInt64, Never> {
        counts[entityName] ?? CurrentValueSubject(0)
    }

    /// Call it on the queue. Live queries run before the next write starts, so they see the state after each commit.
    func commit<Value>(_ body: (Session) throws -> Value) throws -> Value {
        let (value, touched): (Value, Set<String>) = try database.write(body)
        signal(touched)
        return value
    }

    /// Runs the live queries on some entities after the writes that are waiting.
    func signalLater(_ entityNames: Set<String>) {
        queue.async { signal(entityNames) }
    }

    /// Only the queue comes here, which makes the increment safe.
    private func signal(_ entityNames: Set<String>) {
        database.exclusively {
            for name in entityNames { counts[name]?.value += 1 }
        }
    }
}
