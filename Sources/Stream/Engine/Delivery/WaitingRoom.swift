import Synchronization

/// Where threads sleep while they wait for a gate. It sees all of them, so it can tell when a wait would close a cycle.
///
/// A woken thread normally competes for the gate, which keeps a busy gate in use while the thread gets going. An
/// *entitled* one is given the gate outright.
enum WaitingRoom {
    /// `isAwake` is guarded by the condition. The rest changes under the room's lock, while the thread is listed there.
    private final class Waiter: @unchecked Sendable {
        /// Valid while the thread waits, since the gate is part of an object that the thread holds.
        let gate: UnsafePointer<Gate>
        let thread: UInt
        let condition = Condition()
        var isEntitled: Bool = false
        var isAwake: Bool = false

        init(gate: UnsafePointer<Gate>, thread: UInt) {
            self.gate = gate
            self.thread = thread
        }
    }

    private enum Outcome {
        case entered, borrowed, listed
    }

    /// How often a thread may lose the race for a gate before it is entitled to it.
    private static let patience: Int = 3
    /// In order of arrival. There is at most one per thread, so searching is cheap.
    private static let sleepers = Locked<[Waiter]>([])

    /// Returns true once `thread` owns `gate`, or false at once if waiting would close a cycle.
    static func wait(for gate: UnsafePointer<Gate>, as thread: UInt) -> Bool {
        let waiter = Waiter(gate: gate, thread: thread)
        var losses: Int = 0
        while true {
            waiter.isEntitled = losses >= patience
            switch sleepers.withLock({ admit(waiter, to: &$0) }) {
            case .entered: return true
            case .borrowed: return false
            case .listed: waiter.condition.wait { waiter.isAwake }
            }
            if waiter.isEntitled { return true }
            waiter.isAwake = false
            losses += 1
        }
    }

    /// Frees `gate` or passes it on, and wakes one sleeper. Returns false if the gate's word is no longer `word`.
    static func pass(_ gate: UnsafePointer<Gate>, holding word: UInt) -> Bool {
        let (hasLeft, next): (Bool, Waiter?) = sleepers.withLock { sleepers in
            let entitled: Int? = sleepers.firstIndex { $0.gate == gate && $0.isEntitled }
            guard gate.pointee.replace(word, with: entitled.map { sleepers[$0].thread | Gate.awaited } ?? 0) else {
                return (false, nil)
            }
            return (true, (entitled ?? sleepers.firstIndex { $0.gate == gate }).map { sleepers.remove(at: $0) })
        }
        if let next { next.condition.wakeAll { next.isAwake = true } }
        return hasLeft
    }

    private static func admit(_ waiter: Waiter, to sleepers: inout [Waiter]) -> Outcome {
        let gate: UnsafePointer<Gate> = waiter.gate
        while true {
            // The flag also stands for any other sleepers: a woken thread is the one that must set it again.
            let seen: UInt = gate.pointee.word.load(ordering: .relaxed)
            guard gate.pointee.replace(seen, with: (seen == 0 ? waiter.thread : seen) | Gate.awaited) else { continue }
            if seen == 0 { return .entered }
            break
        }
        guard let cycle: [Waiter] = chain(from: gate, backTo: waiter.thread, among: sleepers) else {
            sleepers.append(waiter)
            return .listed
        }
        // Were the borrower to win its own gate back first, it could borrow without end and pile values up.
        for member in cycle {
            member.isEntitled = true
            member.gate.pointee.word.bitwiseOr(Gate.awaited, ordering: .relaxed)
        }
        return .borrowed
    }

    /// The sleepers that lead from the owner of `gate` to a gate that `thread` holds, if any do.
    private static func chain(from gate: UnsafePointer<Gate>, backTo thread: UInt, among sleepers: [Waiter])
        -> [Waiter]?
    {
        var members: [Waiter] = []
        var owner: UInt = gate.pointee.owner
        while let sleeper: Waiter = sleepers.first(where: { $0.thread == owner }) {
            members.append(sleeper)
            owner = sleeper.gate.pointee.owner
            if owner == thread { return members }
        }
        return nil
    }
}
