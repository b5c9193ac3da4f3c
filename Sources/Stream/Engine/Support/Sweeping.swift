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
