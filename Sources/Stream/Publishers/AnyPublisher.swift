extension Publisher {
    /// Hides the publisher's type, for use in an interface.
    @inlinable public func eraseToAnyPublisher() -> AnyPublisher<Output, Failure> { AnyPublisher(self) }
}

/// A publisher whose type is hidden.
public struct AnyPublisher<Output, Failure: Error>: Publisher, CustomStringConvertible {
    @usableFromInline enum Contents {
        case attach((AnySubscriber<Output, Failure>) -> Void)
        indirect case known(Result<Output?, Failure>)
    }

    @usableFromInline let contents: Contents

    /// Wraps `publisher`.
    @inlinable public init<P: Publisher<Output, Failure>>(_ publisher: P) {
        if P.self == Self.self {
            self = unsafeBitCast(publisher, to: Self.self)
        } else if let outcome = publisher._outcome {
            contents = .known(outcome)
        } else {
            contents = .attach { publisher.receive(subscriber: $0) }
        }
    }

    /// Creates a publisher that needs no type of its own.
    @inlinable init(attach: @escaping (AnySubscriber<Output, Failure>) -> Void) {
        contents = .attach(attach)
    }

    /// The name of the type.
    public var description: String { "AnyPublisher" }

    // swift-format-ignore: NoLeadingUnderscores
    /// The whole stream, if it is known.
    @inlinable public var _outcome: Result<Output?, Failure>? {
        if case .known(let outcome) = contents { outcome } else { nil }
    }

    /// Attaches `subscriber`.
    @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        let erased = AnySubscriber(subscriber)
        if case .attach(let attach) = contents { attach(erased) } else { deliverOutcome(to: erased) }
    }

    @inlinable @inline(never) func deliverOutcome(to subscriber: AnySubscriber<Output, Failure>) {
        if let outcome = _outcome { subscriber.receive(outcome: outcome) }
    }
}

// Immutable, and Stream's publishers accept subscribers from any thread. Whoever erases another kind vouches for it.
extension AnyPublisher: @unchecked Sendable where Output: Sendable {}
