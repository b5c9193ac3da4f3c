import Dispatch
public import Stream

extension Store {
    /// Publishes a query's result now, and again after each commit that changes it.
    ///
    /// - Delivery: the first result comes on the thread that asks for it. Later ones come on a background queue of
    ///   the subscription's own, so a subscriber never holds up a write, and may start one.
    /// - Demand: without demand the query doesn't run. The next request gets the newest result alone.
    /// - Completion: never finishes. Fails with a `StoreError` if the query does.
    public func publisher<Root: Entity>(for query: Query<Root>) -> AnyPublisher<[Root], any Error> {
        observe(Root.self) { try $0.fetch(query) }
    }

    /// Publishes how many entities a query selects, in the same way as `publisher(for:)`.
    public func countPublisher<Root: Entity>(for query: Query<Root>) -> AnyPublisher<Int, any Error> {
        observe(Root.self) { try $0.count(query) }
    }

    private func observe<Root: Entity, Value: Equatable & Sendable>(
        _ type: Root.Type, _ read: @escaping @Sendable (StoreView) throws -> Value
    ) -> AnyPublisher<Value, any Error> {
        let view: StoreView = view
        let commits: CurrentValueSubject<UInt64, Never> = changes.commits(of: Root.entityName)
        return Deferred {
            // The subject opens with its current count, which the first result has usually covered already.
            let covered: Locked<UInt64?> = Locked(nil)
            let later: some Publisher<Value, any Error> =
                commits
                .filter { count in covered.withLock { $0 != count } }
                .tryMap { _ in try read(view) }
                .receive(on: DispatchQueue(label: "StreamStore.live"))
            return Just(())
                .tryMap {
                    let count: UInt64 = commits.value
                    covered.withLock { $0 = count }
                    return try read(view)
                }
                .append(later)
                .removeDuplicates()
        }
        .eraseToAnyPublisher()
    }
}

/// Counts the commits that touched each entity. A subject keeps only its newest count for a subscriber without demand.
struct ChangeSignals: Sendable {
    private let subjects: [String: CurrentValueSubject<UInt64, Never>]

    init(entityNames: [String]) {
        subjects = Dictionary(uniqueKeysWithValues: entityNames.map { ($0, CurrentValueSubject(0)) })
    }

    /// An entity that isn't listed never changes, and its query fails the first time that it runs.
    func commits(of entityName: String) -> CurrentValueSubject<UInt64, Never> {
        subjects[entityName] ?? CurrentValueSubject(0)
    }

    /// Called on the write queue alone, which makes the increment safe.
    func signal(_ entityNames: some Sequence<String>) {
        for name in entityNames { subjects[name]?.value += 1 }
    }

    func signalAll() {
        signal(subjects.keys)
    }
}
