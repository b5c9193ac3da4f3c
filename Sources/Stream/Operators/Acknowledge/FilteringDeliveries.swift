import Synchronization

// A delivery that `filter` or `compactMap` drops counts as acknowledged. They find out at run time, since overloads for
// deliveries would make the compiler give up on long pipelines.

private protocol AnyDelivery {
    var receipt: Receipt { get }
}

extension Delivery: AnyDelivery {}

extension Issuer {
    /// It spares a program that has no deliveries a cast for each value that it drops.
    static let hasBeenUsed = Atomic(false)
}

/// The demand for a value in place of `value`, which a filter has dropped.
@inlinable @inline(__always) func replacing<Value>(dropped value: Value) -> Subscribers.Demand {
    excuse(value)
    return .max(1)
}

extension Step {
    @inlinable @inline(__always) static func dropping<Value>(_ value: Value) -> Step {
        excuse(value)
        return .skip
    }
}

@inlinable @inline(__always) func excuse<Value>(_ value: Value) { if !_isPOD(Value.self) { excuseIfDelivery(value) } }

/// It is acknowledged only once its last copy is gone, since another subscriber of a `share()` may be working on it.
@usableFromInline func excuseIfDelivery<Value>(_ value: Value) {
    guard Issuer.hasBeenUsed.load(ordering: .relaxed), Value.self is any AnyDelivery.Type else { return }
    (value as? any AnyDelivery)?.receipt.isExcused.store(true, ordering: .relaxed)
}
