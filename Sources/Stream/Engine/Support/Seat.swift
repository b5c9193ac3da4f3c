/// An optional for a subscription's inline subscriber.
///
/// A generic class's `deinit` is not specialized. It would have to ask each stage of the subscriber in turn whether an
/// `Optional` is nil, where two cases with a payload get a plain tag.
@usableFromInline enum Seat<Occupant> {
    case taken(Occupant)
    case vacant(Bool = true)

    @inlinable @inline(__always) mutating func take() -> Occupant? {
        guard case .taken(let occupant) = exchange(&self, with: .vacant()) else { return nil }
        return occupant
    }

    /// Lends out the occupant, who must be there. A `switch` would copy it; a generic enum's payload starts at its address.
    @inlinable @inline(__always) mutating func withOccupant<Result>(_ body: (inout Occupant) -> Result) -> Result {
        _withUnprotectedUnsafeMutablePointer(to: &self) {
            body(&UnsafeMutableRawPointer($0).assumingMemoryBound(to: Occupant.self).pointee)
        }
    }
}
