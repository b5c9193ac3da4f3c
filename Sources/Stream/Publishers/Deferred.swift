/// Makes a new publisher for each subscriber, at the moment it subscribes.
public struct Deferred<DeferredPublisher: Publisher>: Publisher {
    /// The type of the values.
    public typealias Output = DeferredPublisher.Output
    /// The type of the error.
    public typealias Failure = DeferredPublisher.Failure

    /// Makes the publisher.
    public let createPublisher: @Sendable () -> DeferredPublisher

    /// Creates the publisher from its parts.
    @preconcurrency @inlinable public init(createPublisher: @escaping @Sendable () -> DeferredPublisher) {
        self.createPublisher = createPublisher
    }

    /// Attaches `subscriber`.
    @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        createPublisher().subscribe(subscriber)
    }
}

extension Deferred: Sendable {}
