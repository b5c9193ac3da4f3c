extension ContiguousArray {
    /// Appends to a list whose members end without telling it, and returns those that were dropped to make room.
    ///
    /// Ended members are looked for only when the list would have to grow, which is constant time on average.
    @inlinable mutating func append(_ element: Element, droppingThoseThat hasEnded: (Element) -> Bool) -> Self {
        var dropped = Self()
        if count == capacity, count >= 4 {
            var kept = Self()
            for member in self { if hasEnded(member) { dropped.append(member) } else { kept.append(member) } }
            kept.reserveCapacity(kept.count * 2 + 1)
            self = kept
        }
        append(element)
        return dropped
    }
}

extension RingBuffer {
    /// Like an array's `append(_:droppingThoseThat:)`, for members that hold nothing of the program's once they have ended.
    @inlinable mutating func append(_ element: Element, droppingThoseThat hasEnded: (Element) -> Bool) {
        if count == slots.count, count >= 4 {
            for _ in 0..<count { if let member = popFirst(), !hasEnded(member) { append(member) } }
            if count > slots.count / 2 { grow() }
        }
        append(element)
    }
}

/// A list whose members end without telling it. Most have one member, which needs no array.
@usableFromInline struct ShortList<Member: AnyObject> {
    @usableFromInline var first: Member?
    @usableFromInline var rest: ContiguousArray<Member>?

    @inlinable init() {}

    @inlinable var isEmpty: Bool { first == nil }

    /// Returns the members that were dropped to make room.
    @inlinable mutating func append(_ member: Member, droppingThoseThat hasEnded: (Member) -> Bool) -> ContiguousArray<
        Member
    >? {
        guard first != nil else {
            first = member
            return nil
        }
        var members = rest.take() ?? []
        defer { rest = members }
        return members.append(member, droppingThoseThat: hasEnded)
    }

    @inlinable @inline(__always) func visit(_ body: (Member) -> Void) {
        guard let first else { return }
        body(first)
        if let rest { for member in rest { body(member) } }
    }

    @inlinable mutating func takeAll() -> ShortList { exchange(&self, with: ShortList()) }
}
