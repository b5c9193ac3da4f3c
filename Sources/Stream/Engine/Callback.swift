/// A closure in a struct, for storing in an optional or behind a lock.
///
/// A bare closure that is passed at a generic type is wrapped in thunks each time, and after `inout` they stay on it.
@usableFromInline struct Callback<Input> {
    @usableFromInline struct Isolated {
        @usableFromInline let body: @isolated(any) (Input) -> Void

        @inlinable init(_ body: @escaping @isolated(any) (Input) -> Void) {
            self.body = body
        }
    }

    @usableFromInline let body: (Input) -> Void

    @inlinable init(_ body: @escaping (Input) -> Void) {
        self.body = body
    }

    /// Makes `body` callable without `await`. The caller must be on its actor, if it has one.
    @inlinable init(assumingIsolationOf body: @escaping @isolated(any) (Input) -> Void) {
        self = unsafeBitCast(Isolated(body), to: Callback.self)
    }
}

/// A `Callback` that takes nothing and returns a value.
@usableFromInline struct Producer<Output> {
    private struct Isolated {
        let body: @isolated(any) () -> Output
    }

    @usableFromInline let body: () -> Output

    @inlinable init(_ body: @escaping () -> Output) {
        self.body = body
    }

    /// Makes `body` callable without `await`. The caller must be on its actor, if it has one.
    init(assumingIsolationOf body: @escaping @isolated(any) () -> Output) {
        self = unsafeBitCast(Isolated(body: body), to: Producer.self)
    }
}

extension Optional {
    /// Calls the closure without retaining it first. The caller makes sure that nothing replaces it meanwhile.
    @inlinable @inline(__always) mutating func callInPlace<Input>(_ input: Input) where Wrapped == Callback<Input> {
        self?.body(input)
    }

    /// Gets a value without retaining the closure first, on the same terms.
    @inlinable @inline(__always) mutating func produceInPlace<Output>() -> Output? where Wrapped == Producer<Output> {
        self?.body()
    }

    /// Passes a value on without retaining the subscriber first, on the same terms.
    @inlinable @inline(__always) mutating func receiveInPlace<Input, Failure>(_ input: Input) -> Subscribers.Demand
    where Wrapped == AnySubscriber<Input, Failure> {
        self?.onValue(input) ?? .none
    }
}
