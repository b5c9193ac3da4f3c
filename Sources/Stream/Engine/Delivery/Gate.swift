import Synchronization

/// Lets one thread deliver at a time. Unlike a lock, it is held while user code runs.
///
/// A sender waits its turn, unless it holds the gate already or waiting would close a cycle of gates. Then it
/// *borrows* the turn: the owner is further up its own stack, or asleep until the sender moves on, so the sender may
/// use the state behind the gate. It leaves its value there, and the owner delivers it before leaving.
@usableFromInline struct Gate: ~Copyable, Sendable {
    /// Set when the owner must look at the state again before it leaves.
    @inlinable static var nudged: UInt { 1 }
    /// Set when the owner must wake a sleeper as it leaves.
    @inlinable static var awaited: UInt { 2 }
    @inlinable static var flags: UInt { nudged | awaited }

    /// The owning thread and the flags, or zero when the gate is free.
    @usableFromInline let word: Atomic<UInt>

    @inlinable init() {
        word = Atomic(0)
    }

    @inlinable var owner: UInt { word.load(ordering: .relaxed) & ~Self.flags }
    @inlinable var isHeldByCurrentThread: Bool { owner != 0 && owner == currentThread() }

    /// Takes a turn. Returns true if the caller now owns the gate and must leave it, and false if it has borrowed it.
    @inlinable @inline(__always) func enter() -> Bool { enterIfFree() || waitOrBorrow() }

    @inlinable @inline(__always) func enterIfFree() -> Bool { replace(0, with: currentThread()) }

    /// Takes the gate if it is free, and otherwise has the owner look again. Never waits.
    @inlinable @inline(__always) func enterOrNudge() -> Bool { enterIfFree() || !nudge() }

    /// Leaves, unless another thread has nudged or awaits the gate.
    @inlinable @inline(__always) func leaveIfUndisturbed() -> Bool { replace(owner, with: 0) }

    /// The one drain loop: runs `work`, and again for as long as nudges come, and then leaves.
    @inlinable @inline(__always) func leave(after work: () -> Void) {
        repeat { work() } while !(leaveIfUndisturbed() || leaveUnlessNudged())
    }

    /// Runs `work` here, or has the owner run its own once more. No caller waits, and a nested call adds no stack.
    @inlinable @inline(__always) func drain(_ work: () -> Void) {
        if enterOrNudge() { leave(after: work) }
    }

    /// Runs `body` with the gate held or borrowed, for a gate that nobody nudges.
    @inlinable @inline(__always) func withTurn<Result>(_ body: () -> Result) -> Result {
        let ownsGate = enter()
        defer { if ownsGate { leave {} } }
        return body()
    }

    @inlinable @inline(__always) func replace(_ expected: UInt, with desired: UInt) -> Bool {
        word.compareExchange(expected: expected, desired: desired, ordering: .acquiringAndReleasing).exchanged
    }

    /// Returns false if the gate had become free, and the caller has taken it.
    @usableFromInline func nudge() -> Bool {
        while true {
            let seen = word.load(ordering: .relaxed)
            if replace(seen, with: seen == 0 ? currentThread() : seen | Self.nudged) { return seen != 0 }
        }
    }

    @usableFromInline func leaveUnlessNudged() -> Bool {
        while true {
            let seen = word.load(ordering: .relaxed)
            if seen & Self.nudged != 0 {
                if replace(seen, with: seen & ~Self.nudged) { return false }
            } else if seen & Self.awaited == 0 {
                if replace(seen, with: 0) { return true }
            } else if withUnsafePointer(to: self, { WaitingRoom.pass($0, holding: seen) }) {
                return true
            }
        }
    }

    @usableFromInline @inline(never) func waitOrBorrow() -> Bool {
        let thread = currentThread()
        return owner != thread && withUnsafePointer(to: self) { WaitingRoom.wait(for: $0, as: thread) }
    }
}
