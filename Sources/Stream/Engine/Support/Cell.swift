/// Mutable state that closures share, without the cost of exclusivity checks.
///
/// It has no lock. Its user keeps the accesses apart: by a gate, or because a subscriber's calls never overlap.
@usableFromInline final class Cell<Value>: @unchecked Sendable {
    @usableFromInline @exclusivity(unchecked) var value: Value

    @inlinable init(_ value: Value) {
        self.value = value
    }
}
