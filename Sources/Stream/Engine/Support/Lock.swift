import Synchronization

/// A lock for short stretches of state, during which no user code may run, not even a `deinit`.
///
/// It is one inline byte. A pthread mutex takes about 60 instructions to lock and unlock, and an allocation for a stable
/// address; subscribing takes three locks, and its budget has no room for that. `Synchronization.Mutex` would do, but draws
/// false reports from the thread sanitizer on Linux.
@usableFromInline struct Lock: ~Copyable, Sendable {
    // Plain numbers, since each atomic operation on an enum would check that the result is one of its cases.
    @inlinable static var free: UInt8 { 0 }
    @inlinable static var held: UInt8 { 1 }
    @inlinable static var contended: UInt8 { 2 }

    /// Shared by all locks, since a thread that outlasts the spin is rare.
    private static let sleepers = Condition()
    private static let spinCount: Int = 200

    @usableFromInline let state = Atomic(Lock.free)

    @inlinable init() {}

    @_transparent @usableFromInline func withLock<Result, Failure>(_ body: () throws(Failure) -> Result) throws(Failure)
        -> Result
    {
        lock()
        defer { unlock() }
        return try body()
    }

    /// For the path of every element, where the closure of `withLock` is not always inlined.
    @_transparent @usableFromInline func lock() {
        if !tryLock() { waitForLock() }
    }

    @_transparent @usableFromInline func unlock() {
        if state.exchange(Self.free, ordering: .releasing) == Self.contended { Self.wakeSleepers() }
    }

    @inlinable @inline(__always) func tryLock() -> Bool {
        state.compareExchange(expected: Self.free, desired: Self.held, ordering: .acquiring).exchanged
    }

    @usableFromInline @inline(never) func waitForLock() {
        for _ in 0..<Self.spinCount where state.load(ordering: .relaxed) == Self.free && tryLock() { return }
        Self.sleepers.wait { state.exchange(Self.contended, ordering: .acquiring) == Self.free }
    }

    @usableFromInline @inline(never) static func wakeSleepers() { sleepers.wakeAll() }
}

/// State that is reached only under its lock.
@usableFromInline package final class Locked<State>: @unchecked Sendable {
    @usableFromInline let lock = Lock()
    @usableFromInline @exclusivity(unchecked) var state: State

    @inlinable package init(_ state: State) {
        self.state = state
    }

    /// Runs `body` under the lock. Return whatever it displaces, so that the `deinit` runs outside.
    @inlinable package func withLock<Result, Failure>(_ body: (inout State) throws(Failure) -> Result) throws(Failure)
        -> Result
    {
        try lock.withLock { () throws(Failure) -> Result in try body(&state) }
    }

    /// Stores `newState`, and returns the old one once the lock is free.
    @discardableResult @inlinable package func exchange(_ newState: State) -> State {
        withLock { Swift.exchange(&$0, with: newState) }
    }
}

/// Keeps `value` alive up to this point. Call it after unlocking, with whatever the locked section displaced.
@inlinable @inline(__always) package func release<Value>(_ value: consuming Value) {
    withExtendedLifetime(value) {}
}
