// In language mode 5, an operator such as `+` that is passed for a `@Sendable` function draws a warning, even from a
// `@preconcurrency` method. These take the place of the methods that are commonly given one. Their symbols would be
// the same as those methods' without `__owned`.
@available(swift, obsoleted: 6) extension Publisher {
    /// Folds all values into one result, which it publishes when the upstream finishes.
    @_documentation(visibility: internal) @inlinable
    public func reduce<T>(_ initialResult: T, _ nextPartialResult: __owned @escaping (T, Output) -> T)
        -> Publishers.Reduce<Self, T>
    {
        Publishers.Reduce(
            upstream: self, initial: initialResult, nextPartialResult: assumingSendable(nextPartialResult))
    }

    /// Publishes the running result of folding the values.
    @_documentation(visibility: internal) @inlinable
    public func scan<T>(_ initialResult: T, _ nextPartialResult: __owned @escaping (T, Output) -> T)
        -> Publishers.Scan<Self, T>
    {
        Publishers.Scan(
            upstream: self, initialResult: initialResult, nextPartialResult: assumingSendable(nextPartialResult))
    }

    /// Drops each value that `predicate` finds equal to the one published before it.
    @_documentation(visibility: internal) @inlinable
    public func removeDuplicates(by predicate: __owned @escaping (Output, Output) -> Bool)
        -> Publishers.RemoveDuplicates<Self>
    {
        Publishers.RemoveDuplicates(upstream: self, predicate: assumingSendable(predicate))
    }

    /// Publishes the greatest value by the given order, when the upstream finishes.
    @_documentation(visibility: internal) @inlinable
    public func max(by areInIncreasingOrder: __owned @escaping (Output, Output) -> Bool) -> Publishers.Comparison<Self>
    {
        Publishers.Comparison(upstream: self, areInIncreasingOrder: assumingSendable(areInIncreasingOrder))
    }

    /// Publishes the least value by the given order, when the upstream finishes.
    @_documentation(visibility: internal) @inlinable
    public func min(by areInIncreasingOrder: __owned @escaping (Output, Output) -> Bool) -> Publishers.Comparison<Self>
    {
        Publishers.Comparison(upstream: self, areInIncreasingOrder: assumingSendable { areInIncreasingOrder($1, $0) })
    }
}
