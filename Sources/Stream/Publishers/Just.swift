/// Publishes one value to each subscriber, once it is requested, and then finishes.
public struct Just<Output>: Publisher {
    /// The type of the error.
    public typealias Failure = Never

    /// The value.
    public let output: Output

    /// Creates the publisher from its parts.
    @inlinable public init(_ output: Output) {
        self.output = output
    }

    // swift-format-ignore: NoLeadingUnderscores
    /// The whole stream, if it is known.
    @inlinable public var _outcome: Result<Output?, Failure>? { .success(output) }

    /// Attaches `subscriber`.
    @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        subscriber.receive(only: output)
    }
}

extension Just: Sendable where Output: Sendable {}

extension Just: Equatable where Output: Equatable {}
