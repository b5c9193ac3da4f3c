// The methods that LanguageMode5.swift stands in for are disfavored, so a program's wrapper of the same name would call
// itself. These are the same methods without that. `__shared` gives them symbols of their own.
@available(swift 6) extension Publisher {
    /// Folds all values into one result, which it publishes when the upstream finishes.
    @_documentation(visibility: internal) @preconcurrency @inlinable
    public func reduce<T>(_ initialResult: T, _ nextPartialResult: __shared @escaping @Sendable (T, Output) -> T)
        -> Publishers.Reduce<Self, T>
    {
        Publishers.Reduce(upstream: self, initial: initialResult, nextPartialResult: nextPartialResult)
    }

    /// Publishes the running result of folding the values.
    @_documentation(visibility: internal) @preconcurrency @inlinable
    public func scan<T>(_ initialResult: T, _ nextPartialResult: __shared @escaping @Sendable (T, Output) -> T)
        -> Publishers.Scan<Self, T>
    {
        Publishers.Scan(upstream: self, initialResult: initialResult, nextPartialResult: nextPartialResult)
    }

    /// Drops each value that `predicate` finds equal to the one published before it.
    @_documentation(visibility: internal) @preconcurrency @inlinable
    public func removeDuplicates(by predicate: __shared @escaping @Sendable (Output, Output) -> Bool)
        -> Publishers.RemoveDuplicates<Self>
    {
        Publishers.RemoveDuplicates(upstream: self, predicate: predicate)
    }

    /// Publishes the greatest value by the given order, when the upstream finishes.
    @_documentation(visibility: internal) @preconcurrency @inlinable
    public func max(by areInIncreasingOrder: __shared @escaping @Sendable (Output, Output) -> Bool)
        -> Publishers.Comparison<Self>
    {
        Publishers.Comparison(upstream: self, areInIncreasingOrder: areInIncreasingOrder)
    }

    /// Publishes the least value by the given order, when the upstream finishes.
    @_documentation(visibility: internal) @preconcurrency @inlinable
    public func min(by areInIncreasingOrder: __shared @escaping @Sendable (Output, Output) -> Bool)
        -> Publishers.Comparison<Self>
    {
        Publishers.Comparison(upstream: self, areInIncreasingOrder: { areInIncreasingOrder($1, $0) })
    }
}
