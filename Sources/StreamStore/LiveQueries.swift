import Dispatch
public import Stream

extension Store {
    /// Publishes a query's result now, and again after each commit that changes it.
    ///
    /// A `sink` asks for everything, so every result waits its turn for it. If it may be slower than the writes, pass
    /// `scheduler`: results then come on that scheduler, and those that go stale while one is being delivered are skipped.
    ///
    /// - Delivery: the first result comes on the thread that asks for it, unless the store is in memory and busy. Later
    ///   ones come on a background queue of the subscription's own, so a subscriber never holds up a write, and may start
    ///   one.
    /// - Demand: without demand the query doesn't run. The next request gets the newest result alone.
    /// - Completion: never finishes. Fails with a `StoreError` if the query does.
    public func publisher<Root: Entity>(
        for query: Query<Root>, newestOn scheduler: (any Scheduler & Sendable)? = nil
    ) -> AnyPublisher<[Root], any Error> {
        observe(Root.self, newestOn: scheduler) { try $0.fetch(query) }
    }

    /// Publishes how many entities a query selects, in the same way as `publisher(for:newestOn:)`.
    public func countPublisher<Root: Entity>(
        for query: Query<Root>, newestOn scheduler: (any Scheduler & Sendable)? = nil
    ) -> AnyPublisher<Int, any Error> {
        observe(Root.self, newestOn: scheduler) { try $0.count(query) }
    }

    private func observe<Root: Entity, Value: Equatable & Sendable>(
        _ type: Root.Type, newestOn scheduler: (any Scheduler & Sendable)?,
        _ query: @escaping @Sendable (Session) throws -> Value
    ) -> AnyPublisher<Value, any Error> {
        let commits: CurrentValueSubject<UInt64, Never> = writer.commits(of: Root.entityName)
        // Waiting here could deadlock, since the block that has the store may itself be subscribing or requesting.
        let read: @Sendable () throws -> Value? = { [database, writer] in
            if let value = try database.readWithoutWaiting(query) { return value }
            // A query that can never run would get no signal to fail at.
            _ = try database.schema.layout(for: type)
            writer.signalLater([Root.entityName])
            return nil
        }
        let results: AnyPublisher<Value, any Error> = Deferred {
            // The subject opens with its current count, which the first result has usually covered already.
            let covered: Locked<UInt64?> = Locked(nil)
            let later: some Publisher<Value, any Error> =
                commits
                .filter { count in covered.withLock { $0 != count } }
                .tryCompactMap { _ in try read() }
                .receive(on: DispatchQueue(label: "StreamStore.live"))
            return Just(())
                .tryCompactMap {
                    covered.exchange(commits.value)
                    return try read()
                }
                .append(later)
                .removeDuplicates()
        }
        .eraseToAnyPublisher()
        guard let scheduler else { return results }
        return results.oneAtATime(on: scheduler)
    }
}

extension AnyPublisher where Output: Sendable {
    /// Asks for the next value only when the last has been delivered on `scheduler`.
    fileprivate func oneAtATime(on scheduler: some Scheduler & Sendable) -> AnyPublisher {
        flatMap(maxPublishers: .max(1)) { Just($0).setFailureType(to: Failure.self).receive(on: scheduler) }
            .eraseToAnyPublisher()
    }
}
