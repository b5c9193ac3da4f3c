/// A first-in, first-out queue that seldom has a second element, and allocates nothing until it does.
@usableFromInline struct ShortQueue<Element> {
    /// It is nil only when the queue is empty.
    @usableFromInline var newest: Element?
    @usableFromInline var older: RingBuffer<Element>?

    @inlinable init(_ only: Element? = nil) {
        newest = only
    }

    @inlinable var isEmpty: Bool { newest == nil }
    @inlinable var count: Int { isEmpty ? 0 : 1 &+ (older?.count ?? 0) }

    @inlinable @inline(__always) mutating func append(_ element: Element) {
        if let previous = exchange(&newest, with: element) { appendOlder(previous) }
    }

    /// Returns the element that had to make room.
    @inlinable @inline(__always) mutating func append(_ element: Element, keepingNewest limit: Int) -> Element? {
        guard limit > 1 else { return exchange(&newest, with: element) }
        defer { append(element) }
        return count < limit ? nil : popFirst()
    }

    @inlinable @inline(__always) mutating func popFirst() -> Element? { older?.popFirst() ?? newest.take() }

    /// Empties the queue and returns what it held, so that the caller chooses where that is released.
    @inlinable mutating func takeAll() -> ShortQueue { exchange(&self, with: ShortQueue()) }

    @inlinable mutating func appendOlder(_ element: Element) {
        if older == nil { older = RingBuffer() }
        older?.append(element)
    }
}
