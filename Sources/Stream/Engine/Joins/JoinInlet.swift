/// One source of a `zip` or a `combineLatest`, apart from its values. The join's gate guards it.
@usableFromInline class JoinInlet: Inlet, @unchecked Sendable {
    /// How many of its values the join has.
    @usableFromInline let valueCount = Tally()
    @exclusivity(unchecked) final var next: JoinInlet?
}

/// A join's inlet with its values. It is generic over their store as a whole, so that its `deinit` has no type to look up.
@usableFromInline final class JoinLane<Store>: JoinInlet, @unchecked Sendable {
    @usableFromInline @exclusivity(unchecked) var values: Store

    @inlinable init(_ empty: Store) {
        values = empty
        super.init(.end)
    }
}

/// The sources of a join, in order. They are linked to each other, which saves an array.
@usableFromInline struct JoinInlets {
    private(set) var first: JoinInlet?
    private var last: JoinInlet?

    @usableFromInline init() {}

    @usableFromInline mutating func append(_ inlet: JoinInlet) {
        if let last { last.next = inlet } else { first = inlet }
        last = inlet
    }

    @inline(__always) func visit(_ body: (JoinInlet) -> Void) {
        var next = first
        while let inlet = next {
            next = inlet.next
            body(inlet)
        }
    }

    /// Call it on a list that has been taken out of its join. A long one would otherwise be freed by recursion.
    consuming func release() { visit { $0.next = nil } }
}
