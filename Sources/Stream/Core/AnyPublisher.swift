extension Publisher {
    /// Hides the publisher's type, for use in an interface.
    @inlinable public func eraseToAnyPublisher() -> AnyPublisher<Output, Failure> { AnyPublisher(self) }
}

/// A publisher whose type is hidden.
public struct AnyPublisher<Output, Failure: Error>: Publisher, CustomStringConvertible {
    @usableFromInline let attach: (AnySubscriber<Output, Failure>) -> Void

    /// Wraps `publisher`.
    @inlinable public init<P: Publisher<Output, Failure>>(_ publisher: P) {
        if P.self == Self.self {
            self = unsafeBitCast(publisher, to: Self.self)
        } else {
            attach = { publisher.receive(subscriber: $0) }
        }
    }

    /// Creates a publisher that needs no type of its own.
    @inlinable init(attach: @escaping (AnySubscriber<Output, Failure>) -> Void) {
        self.attach = attach
    }

    /// The name of the type.
    public var description: String { "AnyPublisher" }

    /// Attaches `subscriber`.
    @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) { attach(AnySubscriber(subscriber)) }
}

// Immutable, and Stream's publishers accept subscribers from any thread. Whoever erases another kind vouches for it.
extension AnyPublisher: @unchecked Sendable where Output: Sendable {}
