import Synchronization

/// The balance of one link, requested minus sent, in a word that any thread may change. It also tells whether the
/// subscriber is still listening.
@usableFromInline struct AtomicDemand: ~Copyable, Sendable {
    /// The balance, `Int.max` for no limit, or `Int.min` once closed.
    @usableFromInline let word: Atomic<Int>

    @inlinable init(_ balance: Int = 0) {
        word = Atomic(balance)
    }

    /// It is `Int.max` for no limit, below zero while values are ahead of the requests, and far below once closed.
    @inlinable var balance: Int { max(.min / 4, word.load(ordering: .sequentiallyConsistent)) }
    /// How many more values have been requested.
    @inlinable var count: Int { max(0, word.load(ordering: .sequentiallyConsistent)) }
    @inlinable var isUnlimited: Bool { word.load(ordering: .sequentiallyConsistent) == .max }
    @inlinable var isClosed: Bool { word.load(ordering: .acquiring) == .min }

    @inlinable @inline(__always) func add(_ demand: Subscribers.Demand) {
        if demand != .none, word.load(ordering: .relaxed) != .max { raise(by: demand) }
    }

    /// Out of line, so that a loop over subscribers that return no demand stays in registers.
    @usableFromInline @inline(never) func raise(by demand: Subscribers.Demand) { move(by: demand.max ?? .max) }

    /// Counts values that go out whether or not they were requested.
    @inlinable func spend(_ count: Int = 1) { move(by: -count) }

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
        word.exchange(.min, ordering: .sequentiallyConsistent) != .min
    }

    @inlinable @inline(__always) func move(by change: Int) {
        var seen = word.load(ordering: .relaxed)
        while seen != .max && seen != .min {
            let sum = seen.plus(change)
            let result = word.compareExchange(expected: seen, desired: sum, ordering: .sequentiallyConsistent)
            if result.exchanged { return }
            seen = result.original
        }
    }
}

extension Int {
    /// The sum of two balances, where `Int.max` means no limit.
    @inlinable func plus(_ other: Int) -> Int {
        let (sum, overflow) = addingReportingOverflow(other)
        return overflow || self == .max || other == .max ? .max : sum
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
