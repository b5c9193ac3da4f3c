import Foundation
internal import Stream

/// Gives a store's live queries the state after each commit, in order.
///
/// On a file, the writer only opens a snapshot and moves on, and the queries read it on a queue of their own. In memory
/// there is one connection, so they run on the writer's queue, before the next write.
///
/// Unchecked: only `queue` uses `current`.
final class LiveQueryRunner: @unchecked Sendable {
    /// Numbers commits and snapshots together. A snapshot is opened under the lock that gives it its tick, so it shows
    /// every commit, and all that any snapshot shows, with a lower one.
    typealias Tick = UInt64
    typealias Signal = CurrentValueSubject<Void, Never>

    private struct Commit {
        var touched: Set<String>
        var tick: Tick
        /// Nil for commits that were merged, which are read from the newest state when their turn comes.
        var snapshot: Snapshot?
    }

    private struct State {
        var signals: [ObjectIdentifier: Signal] = [:]
        var tick: Tick = 0
        var newestCommit: Tick = 0
        var backlog: [Commit] = []
        var isDraining: Bool = false
        /// By entity, the last commit to touch it that has had its turn.
        var changes: [String: Tick] = [:]

        var isMerging: Bool { backlog.contains { $0.snapshot == nil } }

        mutating func nextTick() -> Tick {
            tick += 1
            return tick
        }

        mutating func mergeBacklog() {
            backlog = [Commit(touched: Set(backlog.flatMap(\.touched)), tick: tick)]
        }

        mutating func giveTurn(to commit: Commit) {
            for name in commit.touched { changes[name] = commit.tick }
        }
    }

    /// How many commits may wait with a snapshot, and so with a connection, each.
    static let backlogLimit: Int = 8
    /// How long without a commit counts as the end of a burst.
    private static let quietSpell: TimeInterval = 0.005

    private let database: Database
    private let writerQueue: DispatchQueue
    private let queue = DispatchQueue(label: "StreamStore.read")
    private let isOnQueue = DispatchSpecificKey<Bool>()
    private let state = Locked(State())
    private var current: Commit?

    init(_ database: Database, writerQueue: DispatchQueue) {
        self.database = database
        self.writerQueue = writerQueue
        queue.setSpecific(key: isOnQueue, value: true)
    }

    // MARK: For a live query

    var newestCommit: Tick { state.withLock { $0.newestCommit } }

    /// Has `signal` fire at each commit's turn.
    func add(_ signal: Signal) { state.withLock { $0.signals[ObjectIdentifier(signal)] = signal } }

    func remove(_ signal: Signal) { state.withLock { $0.signals[ObjectIdentifier(signal)] = nil } }

    func hasChanged(_ entityNames: Set<String>, since tick: Tick) -> Bool {
        state.withLock { state in entityNames.contains { state.changes[$0, default: 0] > tick } }
    }

    /// Reads the commit whose turn it is, or, outside a turn, the newest state. After nil, a later signal will do.
    func read<Value>(notBefore oldest: Tick, _ body: (Session, Tick) throws -> Value) throws -> Value? {
        guard database.file != nil else {
            // Waiting here could deadlock, since the block that has the store may itself be subscribing or requesting.
            let value = try database.readWithoutWaiting { try body($0, state.withLock { $0.nextTick() }) }
            if value == nil { noteCommitLater(touching: []) }
            return value
        }
        if DispatchQueue.getSpecific(key: isOnQueue) == true, let current, let snapshot = current.snapshot {
            return current.tick < oldest ? nil : try snapshot.read { try body($0, current.tick) }
        }
        let (snapshot, tick) = try state.withLock { (try Snapshot(of: database), $0.nextTick()) }
        return try snapshot.read { try body($0, tick) }
    }

    // MARK: For the writer

    /// Call it on the writer's queue, before the next write starts.
    func noteCommit(touching touched: Set<String>) {
        guard database.file != nil else {
            return database.exclusively {
                state.withLock { $0.giveTurn(to: Commit(touched: touched, tick: $0.nextTick())) }
                signalAll()
            }
        }
        let startsDraining = state.withLock { state in
            guard !state.signals.isEmpty else { return false }
            let merges = state.backlog.count == Self.backlogLimit || state.isMerging
            state.newestCommit = state.nextTick()
            // If no snapshot can be had, each query tries for itself, and reports the error.
            state.backlog.append(
                Commit(touched: touched, tick: state.tick, snapshot: merges ? nil : try? Snapshot(of: database)))
            if merges { state.mergeBacklog() }
            return !exchange(&state.isDraining, with: true)
        }
        if startsDraining { queue.async { self.drain() } }
    }

    /// Counts some entities as changed, after the writes that are waiting.
    func noteCommitLater(touching touched: Set<String>) {
        writerQueue.async { self.noteCommit(touching: touched) }
    }

    private func drain() {
        while case let start = ContinuousClock.now, takeTurn() {
            if state.withLock({ $0.isMerging }) { rest(atMost: .now - start) }
            // SQLite starts its log afresh only at a moment without readers, which lagging queries would never leave it.
            guard state.withLock({ !$0.backlog.isEmpty }), database.isLogOverlong else { continue }
            state.withLock { $0.mergeBacklog() }
            database.checkpoint()
        }
    }

    /// Queries that cannot keep up would take a whole core from the writer, for results that are stale at once.
    private func rest(atMost duration: Duration) {
        let end = ContinuousClock.now + duration
        var seen: Tick?
        while ContinuousClock.now < end, seen != newestCommit {
            seen = newestCommit
            Thread.sleep(forTimeInterval: Self.quietSpell)
        }
    }

    /// Runs the queries for the next commit, and returns whether there was one.
    private func takeTurn() -> Bool {
        current = takeCommit()
        defer { current = nil }
        if current != nil { signalAll() }
        return current != nil
    }

    private func takeCommit() -> Commit? {
        state.withLock { state in
            state.isDraining = !state.backlog.isEmpty
            guard state.isDraining else { return nil }
            var commit = state.backlog.removeFirst()
            if commit.snapshot == nil {
                (commit.tick, commit.snapshot) = (state.nextTick(), try? Snapshot(of: database))
            }
            state.giveTurn(to: commit)
            return commit
        }
    }

    private func signalAll() {
        for signal in state.withLock({ Array($0.signals.values) }) { signal.send() }
    }
}
