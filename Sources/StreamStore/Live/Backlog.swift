/// The commits that one live query has yet to read. The runner's lock protects it, and the commits.
struct Backlog {
    typealias Tick = LiveQueryRunner.Tick

    /// One commit, which the backlogs of all queries share.
    final class Commit {
        let touched: Set<String>
        let tick: Tick
        /// The snapshots that no query is reading. A commit without any is read from the newest state.
        var idleSnapshots: [Snapshot]
        let isMerged: Bool

        init(touched: Set<String>, tick: Tick, snapshots: [Snapshot], isMerged: Bool = false) {
            (self.touched, self.tick, idleSnapshots, self.isMerged) = (touched, tick, snapshots, isMerged)
        }
    }

    /// How many commits may wait with their snapshots, each of which takes a connection.
    static let limit: Int = 8

    private var commits: [Commit] = []
    /// By entity, the last commit to touch it that has had its turn.
    private var changes: [String: Tick] = [:]

    var isEmpty: Bool { commits.isEmpty }
    var isMerging: Bool { commits.first?.isMerged == true }
    /// Whether the next commit would wait by itself.
    var hasRoom: Bool { commits.count < Self.limit && !isMerging }

    func hasChanged(_ entityNames: Set<String>, since tick: Tick) -> Bool {
        entityNames.contains { changes[$0, default: 0] > tick }
    }

    mutating func append(_ commit: Commit) {
        let merges = !hasRoom
        commits.append(commit)
        if merges { merge() }
    }

    mutating func merge() {
        guard let tick = commits.last?.tick else { return }
        commits = [Commit(touched: Set(commits.flatMap(\.touched)), tick: tick, snapshots: [], isMerged: true)]
    }

    /// Gives the oldest commit its turn.
    mutating func takeCommit() -> Commit? {
        guard !commits.isEmpty else { return nil }
        let commit = commits.removeFirst()
        for name in commit.touched { changes[name] = commit.tick }
        return commit
    }
}
