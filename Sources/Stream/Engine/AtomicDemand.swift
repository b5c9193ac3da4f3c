import Synchronization

/// A subscriber's unmet demand, and whether it is still listening, in one word that any thread may change.
@usableFromInline struct AtomicDemand: ~Copyable, Sendable {
    /// The count, `Int.max` for no limit, or -1 once closed.
    @usableFromInline let word: Atomic<Int> = Atomic(0)

    @inlinable init() {}

    /// The unmet count, where `Int.max` means no limit.
    @inlinable var count: Int { max(0, word.load(ordering: .sequentiallyConsistent)) }
    @inlinable var isClosed: Bool { word.load(ordering: .acquiring) < 0 }

    @inlinable @inline(__always) func add(_ demand: Subscribers.Demand) {
        guard demand != .none else { return }
        var seen: Int = word.load(ordering: .relaxed)
        while seen >= 0 && seen != .max {
            let sum: Int = Int(clamping: (demand + seen).rawValue)
            let result: (exchanged: Bool, original: Int) = word.compareExchange(
                expected: seen, desired: sum, ordering: .sequentiallyConsistent)
            if result.exchanged { return }
            seen = result.original
        }
    }

    /// Spends the demand for one value, if there is any.
    @inlinable @inline(__always) func take() -> Bool {
        var seen: Int = word.load(ordering: .acquiring)
        while seen != .max {
            guard seen > 0 else { return false }
            let result: (exchanged: Bool, original: Int) = word.compareExchange(
                expected: seen, desired: seen &- 1, ordering: .acquiring)
            if result.exchanged { break }
            seen = result.original
        }
        return true
    }

    /// Ends all demand for good. Returns true for the first call only.
    @discardableResult @inlinable func close() -> Bool {
        word.exchange(-1, ordering: .sequentiallyConsistent) >= 0
    }
}
