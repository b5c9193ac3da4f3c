/// A closure in a struct, for storing in an optional, in a collection or behind a lock.
///
/// A bare closure that is passed at a generic type is wrapped in thunks each time, and after `inout` they stay on it.
@usableFromInline struct Callback<Input> {
    @usableFromInline let body: (Input) -> Void

    @inlinable init(_ body: @escaping (Input) -> Void) {
        self.body = body
    }
}

/// A `Callback` that takes nothing and returns a value.
@usableFromInline struct Producer<Output> {
    @usableFromInline let body: () -> Output

    @inlinable init(_ body: @escaping () -> Output) {
        self.body = body
    }
}

@usableFromInline typealias Job = Producer<Void>

// With the sole access that `mutating` implies, the optimizer does not retain what it is about to call. The caller makes
// sure that nothing replaces it meanwhile.
extension Optional {
    @inlinable @inline(__always) mutating func produceInPlace<Output>() -> Output? where Wrapped == Producer<Output> {
        self?.body()
    }

    @inlinable @inline(__always) mutating func passInPlace<Input, Failure>(_ input: Input) -> Subscribers.Demand
    where Wrapped == Receiver<Input, Failure> {
        self?.pass(input) ?? .none
    }
}
