import Synchronization

/// Lets one thread deliver at a time. Unlike a lock, it is held while user code runs.
///
/// A sender waits its turn, unless it holds the gate already or waiting would close a cycle of gates. Then it
/// *borrows* the turn: the owner is further up its own stack, or asleep until the sender moves on, so the sender may
/// use the state behind the gate. It leaves its value there, and the owner delivers it before leaving.
@usableFromInline final class Gate: Sendable {
    /// Set when the owner must look at the state again before it leaves.
    @inlinable static var nudged: UInt { 1 }
    /// Set when the owner must wake a sleeper as it leaves.
    @inlinable static var awaited: UInt { 2 }
    @inlinable static var flags: UInt { nudged | awaited }

    /// The owning thread and the flags, or zero when the gate is free.
    @usableFromInline let word: Atomic<UInt> = Atomic(0)

    @inlinable init() {}

    @inlinable var owner: UInt { word.load(ordering: .relaxed) & ~Self.flags }
    @inlinable var isHeldByCurrentThread: Bool { owner == currentThread() }

    /// Takes a turn. Returns true if the caller now owns the gate and must leave it, and false if it has borrowed it.
    @inlinable @inline(__always) func enter() -> Bool {
        let thread: UInt = currentThread()
        return replace(0, with: thread) || waitOrBorrow(thread)
    }

    /// Takes the gate if it is free, and otherwise has the owner look again. Never waits.
    @usableFromInline func enterOrNudge() -> Bool {
        while true {
            let seen: UInt = word.load(ordering: .relaxed)
            if replace(seen, with: seen == 0 ? currentThread() : seen | Self.nudged) { return seen == 0 }
        }
    }

    /// Leaves, unless another thread has nudged or awaits the gate.
    @inlinable @inline(__always) func leaveIfUndisturbed() -> Bool { replace(owner, with: 0) }

    /// Leaves, or returns false after a nudge: the owner then looks at the state and tries again.
    @usableFromInline func leave() -> Bool {
        while true {
            let seen: UInt = word.load(ordering: .relaxed)
            if seen & Self.nudged != 0 {
                if replace(seen, with: seen & ~Self.nudged) { return false }
            } else if seen & Self.awaited == 0 ? replace(seen, with: 0) : WaitingRoom.pass(self, holding: seen) {
                return true
            }
        }
    }

    @inlinable @inline(__always) func replace(_ expected: UInt, with desired: UInt) -> Bool {
        word.compareExchange(expected: expected, desired: desired, ordering: .acquiringAndReleasing).exchanged
    }

    @usableFromInline @inline(never) func waitOrBorrow(_ thread: UInt) -> Bool {
        owner != thread && WaitingRoom.wait(for: self, as: thread)
    }
}
