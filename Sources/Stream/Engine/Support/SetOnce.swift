import Synchronization

/// A reference that is set once and read with no lock. `AtomicLazyReference` looks up its type at each use.
struct SetOnce<Object: AnyObject>: ~Copyable {
    private let address = Atomic<UnsafeRawPointer?>(nil)

    @inline(__always) var value: Object? {
        address.load(ordering: .sequentiallyConsistent).map { Unmanaged.fromOpaque($0).takeUnretainedValue() }
    }

    /// Only the first call counts.
    func set(_ object: Object) {
        let kept = Unmanaged.passRetained(object)
        let result = address.compareExchange(expected: nil, desired: kept.toOpaque(), ordering: .sequentiallyConsistent)
        if !result.exchanged { kept.release() }
    }

    deinit { if let kept = address.load(ordering: .acquiring) { Unmanaged<AnyObject>.fromOpaque(kept).release() } }
}
