/// Fails at once, without waiting for demand.
public struct Fail<Output, Failure: Error>: Publisher {
    /// The error.
    public let error: Failure

    /// Creates the publisher from its parts.
    @inlinable public init(error: Failure) {
        self.error = error
    }

    // swift-format-ignore: NoLeadingUnderscores
    /// The whole stream, if it is known.
    @inlinable public var _outcome: Result<Output?, Failure>? { .failure(error) }

    /// Attaches `subscriber`.
    @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        subscriber.receiveOnly(.failure(error))
    }

    /// Creates the publisher where its output type cannot be inferred.
    @inlinable public init(outputType: Output.Type, failure: Failure) {
        self.init(error: failure)
    }
}

extension Fail: Sendable where Failure: Sendable {}

extension Fail: Equatable where Failure: Equatable {}
