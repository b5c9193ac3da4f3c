/// A publisher's `values`, or a sequence made from them, whose reductions throw the publisher's own error type.
///
/// Swift 6.3.1 crashes on a call of the standard library's reductions when a sequence has an error type of its own. These
/// take their place. Programs have no need to name this protocol.
public protocol PublisherValues: AsyncSequence {}

extension AsyncThrowingPublisher: PublisherValues {}
extension AsyncMapSequence: PublisherValues where Base: PublisherValues {}
extension AsyncCompactMapSequence: PublisherValues where Base: PublisherValues {}
extension AsyncFlatMapSequence: PublisherValues where Base: PublisherValues {}
extension AsyncFilterSequence: PublisherValues where Base: PublisherValues {}
extension AsyncDropFirstSequence: PublisherValues where Base: PublisherValues {}
extension AsyncDropWhileSequence: PublisherValues where Base: PublisherValues {}
extension AsyncPrefixSequence: PublisherValues where Base: PublisherValues {}
extension AsyncPrefixWhileSequence: PublisherValues where Base: PublisherValues {}

extension PublisherValues {
    /// Returns the first value that meets `predicate`.
    @inlinable public func first(where predicate: (Element) async -> Bool) async throws(Failure) -> Element? {
        for try await element in self where await predicate(element) { return element }
        return nil
    }

    /// Returns whether any value meets `predicate`.
    @inlinable public func contains(where predicate: (Element) async -> Bool) async throws(Failure) -> Bool {
        try await first(where: predicate) != nil
    }

    /// Returns whether any value equals `search`.
    @inlinable public func contains(_ search: Element) async throws(Failure) -> Bool where Element: Equatable {
        try await contains { $0 == search }
    }

    /// Returns whether every value meets `predicate`.
    @inlinable public func allSatisfy(_ predicate: (Element) async -> Bool) async throws(Failure) -> Bool {
        try await !contains { await !predicate($0) }
    }

    /// Folds all values into one result.
    @inlinable public func reduce<Result>(
        _ initialResult: Result, _ nextPartialResult: (Result, Element) async -> Result
    )
        async throws(Failure) -> Result
    {
        try await reduce(into: initialResult) { $0 = await nextPartialResult($0, $1) }
    }

    /// Folds all values into one result, which is changed in place.
    @inlinable public func reduce<Result>(
        into initialResult: consuming Result, _ updateAccumulatingResult: (inout Result, Element) async -> Void
    ) async throws(Failure) -> Result {
        for try await element in self { await updateAccumulatingResult(&initialResult, element) }
        return initialResult
    }

    /// Returns the least value by the given order. Of equal ones, the first wins.
    @inlinable public func min(by areInIncreasingOrder: (Element, Element) async -> Bool) async throws(Failure)
        -> Element?
    {
        try await reduce(into: Element?.none) { least, element in
            if let least, await !areInIncreasingOrder(element, least) { return }
            least = element
        }
    }

    /// Returns the greatest value by the given order. Of equal ones, the first wins.
    @inlinable public func max(by areInIncreasingOrder: (Element, Element) async -> Bool) async throws(Failure)
        -> Element?
    {
        try await min { await areInIncreasingOrder($1, $0) }
    }

    /// Returns the least value.
    @inlinable public func min() async throws(Failure) -> Element? where Element: Comparable {
        try await min { $0 < $1 }
    }

    /// Returns the greatest value.
    @inlinable public func max() async throws(Failure) -> Element? where Element: Comparable {
        try await max { $0 < $1 }
    }
}
