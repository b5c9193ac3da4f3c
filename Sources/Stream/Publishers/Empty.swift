/// Publishes no values, and either finishes at once or never.
public struct Empty<Output, Failure: Error>: Publisher {
    /// Whether it finishes.
    public let completeImmediately: Bool

    /// Creates the publisher from its parts.
    @inlinable public init(completeImmediately: Bool = true) {
        self.completeImmediately = completeImmediately
    }

    // swift-format-ignore: NoLeadingUnderscores
    /// The whole stream, if it is known.
    @inlinable public var _outcome: Result<Output?, Failure>? { completeImmediately ? .success(nil) : nil }

    /// Attaches `subscriber`.
    @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        if completeImmediately {
            subscriber.receiveOnly(.finished)
        } else {
            subscriber.receive(subscription: Note { Status("Empty", "never sends, and never finishes") } as Link)
        }
    }

    /// Creates the publisher where its types cannot be inferred.
    @inlinable public init(completeImmediately: Bool = true, outputType: Output.Type, failureType: Failure.Type) {
        self.init(completeImmediately: completeImmediately)
    }
}

extension Empty: Sendable {}

extension Empty: Equatable {}
