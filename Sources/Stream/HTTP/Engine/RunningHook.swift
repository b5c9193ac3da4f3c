import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// One of the program's async hooks, on a task of its own.
struct RunningHook<Value: Sendable> {
    private let name: String
    private let task: Task<Void, Never>
    private let result = Locked<Result<Value, any Error>?>(nil)

    /// Starts `work`. The loop is woken when that ends, and cancels it if it stops first.
    init<Clock>(_ name: String, in loop: FeedLoop<Clock>, work: @escaping @Sendable () async throws -> Value) {
        self.name = name
        // A hook that never returns must not keep the feed's loop and scheduler alive.
        task = Tasks.start { [result, weak loop] in
            do { result.exchange(.success(try await work())) } catch { result.exchange(.failure(error)) }
            loop?.wake()
        }
        loop.cancelOnStop { [task] in task.cancel() }
    }

    /// What the hook returned, or nil while it runs.
    func value() throws(FeedError) -> Value? {
        do {
            return try result.withLock { $0 }?.get()
        } catch {
            throw FeedError(.preparation, wrapping: error, context: "\(name) threw: ")
        }
    }

    func cancel() { task.cancel() }

    func timeoutError(after seconds: Double) -> FeedError {
        FeedError(.preparation, "\(name) did not return in \(seconds) s", underlying: URLError(.timedOut))
    }
}
