/// The backlogs of the subscribers to a subject or a fan-out, of which its sources follow the slowest.
///
/// The lock guards the variables.
final class SharedBacklog: Backlog, @unchecked Sendable {
    /// A subject may feed itself, so a search must stop somewhere.
    private static let greatestDepth = 8

    private var members = ContiguousArray<Backlog>()
    private var lastArrival = 0
    /// Those that have held a source back since a subscriber last came or left.
    private var laggards: [Backlog] = []

    /// Follows `backlog` until the result is cancelled. A consumer may outlive its subscription, as that of a `flatMap` does.
    func follow(_ backlog: Backlog) -> Link {
        let member = Backlog(name, .work)
        member.heed(backlog)
        release(lock.withLock { members.append(member) { $0.isOver } })
        return member
    }

    var isHolding: Bool { lock.withLock { !laggards.isEmpty } }

    func noteSubscriber() { lock.withLock { lastArrival = Self.arrivals.add(1, ordering: .relaxed).newValue } }

    override func wake() { for laggard in lock.withLock({ exchange(&laggards, with: []) }) { laggard.wake() } }

    override func laggard(for concern: Concern) -> Backlog? {
        let (members, lastArrival) = lock.withLock { (self.members, self.lastArrival) }
        let shared: Concern
        switch concern {
        case .source(let tolerance): shared = .shared(tolerance: tolerance, lastArrival: lastArrival, depth: 1)
        case .shared(let tolerance, let other, let depth) where depth < Self.greatestDepth:
            shared = .shared(tolerance: tolerance, lastArrival: max(lastArrival, other), depth: depth + 1)
        default: return nil
        }
        for member in members where !member.isOver {
            guard let laggard = member.laggard(for: shared) else { continue }
            let isCurrent = lock.withLock {
                if !laggards.contains(where: { $0 === laggard }) {
                    laggards = laggards.filter { !$0.isOver } + [laggard]
                }
                return lastArrival == self.lastArrival && !member.isOver
            }
            // A subscriber that has come or gone meanwhile has woken only the laggards that were listed.
            return isCurrent ? laggard : self.laggard(for: concern)
        }
        return nil
    }
}
