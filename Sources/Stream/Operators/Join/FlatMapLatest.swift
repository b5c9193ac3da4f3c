extension Publisher {
    /// Makes a publisher of each value, and follows only the newest, as `switchToLatest()` does.
    @_disfavoredOverload @preconcurrency @inlinable public func flatMapLatest<P: Publisher>(
        _ transform: @escaping @Sendable (Output) -> P
    ) -> Publishers.SwitchToLatest<P, Publishers.Map<Self, P>> where P.Failure == Failure {
        Publishers.SwitchToLatest(upstream: map(transform))
    }

    // The compiler ranks a function passed to an autoclosure below a plain match, and above a disfavored overload. So this
    // loses to a program's own operator, and still wins when several of the others fit, as they do if nothing can fail.
    /// Makes a publisher of each value, and follows only the newest, as `switchToLatest()` does.
    @_documentation(visibility: internal) @preconcurrency @inlinable public func flatMapLatest<P: Publisher>(
        _ transform: @autoclosure () -> @Sendable (Output) -> P
    ) -> Publishers.SwitchToLatest<P, Publishers.Map<Self, P>> where P.Failure == Failure {
        Publishers.SwitchToLatest(upstream: map(transform()))
    }

    /// Like `flatMapLatest`, for an upstream that cannot fail.
    @_disfavoredOverload @preconcurrency @inlinable public func flatMapLatest<P: Publisher>(
        _ transform: @escaping @Sendable (Output) -> P
    ) -> Publishers.SwitchToLatest<P, Publishers.Map<Publishers.SetFailureType<Self, P.Failure>, P>>
    where Failure == Never {
        setFailureType(to: P.Failure.self).flatMapLatest(transform)
    }

    /// Like `flatMapLatest`, for inner publishers that cannot fail.
    @_disfavoredOverload @preconcurrency @inlinable public func flatMapLatest<P: Publisher>(
        _ transform: @escaping @Sendable (Output) -> P
    )
        -> Publishers.SwitchToLatest<
            Publishers.SetFailureType<P, Failure>, Publishers.Map<Self, Publishers.SetFailureType<P, Failure>>
        > where P.Failure == Never
    {
        Publishers.SwitchToLatest(
            upstream: map(assumingSendable { Publishers.SetFailureType(upstream: transform($0)) }))
    }
}
