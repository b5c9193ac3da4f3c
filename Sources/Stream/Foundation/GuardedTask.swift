import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// A task that can be cancelled at any moment.
///
/// On Linux, URLSession crashes if a cancel overlaps the task's completion, or comes before the answer to a redirect.
/// Here they take turns, and whatever comes after the end is left out.
// Unchecked: `turn` protects the state. It is a lock that sleeps, since a cancel waits for a queue of URLSession's.
final class GuardedTask: @unchecked Sendable {
    /// On Linux, making, resuming and cancelling a task each wait for a queue of URLSession's. Some hundred threads
    /// doing so at once would block every thread that Dispatch has, and leave none to run that queue.
    static let queue = DispatchQueue(label: "Stream.URLSession")

    private enum State {
        case unstarted
        case running(URLSessionTask)
        case over
    }

    private let turn = NSLock()
    private var state = State.unstarted

    /// Makes and resumes the task, unless the cancel came first.
    func start(_ makeTask: () -> URLSessionTask) {
        turn.withLock {
            guard case .unstarted = state else { return }
            let task = makeTask()
            state = .running(task)
            task.resume()
        }
    }

    /// Returns at once.
    func cancel() {
        Self.queue.async { [self] in
            turn.withLock { if case .running(let task) = exchange(&state, with: .over) { task.cancel() } }
        }
    }

    /// Call it from the task's completion callback, which it holds up while a cancel is under way.
    func noteCompletion() {
        turn.withLock { state = .over }
    }

    /// Gives URLSession an answer that it is waiting for, unless the task has been cancelled.
    func answer(_ callHandler: @escaping @Sendable () -> Void) {
        Self.queue.async { [self] in
            turn.withLock { if case .running = state { callHandler() } }
        }
    }
}

extension URLRequest {
    /// One year. On Linux, URLSession crashes on a timeout that is much longer.
    static let longestTimeout: TimeInterval = 365 * 86_400
}

extension URLError {
    init(_ code: Code, saying reason: String) {
        self.init(code, userInfo: [NSLocalizedDescriptionKey: reason])
    }
}
