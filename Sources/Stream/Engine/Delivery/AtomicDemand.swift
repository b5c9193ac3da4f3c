import Synchronization

/// A subscriber's unmet demand, and whether it is still listening, in one word that any thread may change.
@usableFromInline struct AtomicDemand: ~Copyable, Sendable {
    /// The count, `Int.max` for no limit, or -1 once closed.
    @usableFromInline let word: Atomic<Int>

    @inlinable init() {
        word = Atomic(0)
    }

    /// The unmet count, where `Int.max` means no limit.
    @inlinable var count: Int { max(0, word.load(ordering: .sequentiallyConsistent)) }
    @inlinable var isUnlimited: Bool { word.load(ordering: .sequentiallyConsistent) == .max }
    @inlinable var isClosed: Bool { word.load(ordering: .acquiring) < 0 }

    @inlinable @inline(__always) func add(_ demand: Subscribers.Demand) {
        guard demand != .none else { return }
        var seen = word.load(ordering: .relaxed)
        while seen >= 0 && seen != .max {
            let sum = Int(clamping: (demand + seen).rawValue)
            let result = word.compareExchange(expected: seen, desired: sum, ordering: .sequentiallyConsistent)
            if result.exchanged { return }
            seen = result.original
        }
    }

    /// Spends the demand for one value, if there is any.
    @discardableResult @inlinable @inline(__always) func take() -> Bool {
        var seen = word.load(ordering: .acquiring)
        while seen != .max {
            guard seen > 0 else { return false }
            let result = word.compareExchange(expected: seen, desired: seen &- 1, ordering: .acquiring)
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

extension Subscribers.Demand {
    /// How far a step reads ahead of a source that can wait.
    @inlinable static var window: Int { 32 }

    /// A count as `AtomicDemand` gives it, where `Int.max` means no limit.
    @inlinable init(count: Int) {
        self.init(saturating: UInt(count), overflow: count == .max)
    }
}
