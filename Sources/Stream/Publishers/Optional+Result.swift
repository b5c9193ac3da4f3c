extension Optional {
    /// Publishes the wrapped value, if there is one, and then finishes.
    @_disfavoredOverload @inlinable public var publisher: Optional<Wrapped>.Stream::Publisher { .init(self) }

    /// The publisher of an optional.
    public struct Publisher: Stream::Publisher {
        /// The type of the value.
        public typealias Output = Wrapped
        /// It cannot fail.
        public typealias Failure = Never

        /// The value, if any.
        public let output: Wrapped?

        /// Creates the publisher of `output`.
        @inlinable public init(_ output: Wrapped?) {
            self.output = output
        }

        // swift-format-ignore: NoLeadingUnderscores
        /// The whole stream.
        @inlinable public var _outcome: Result<Wrapped?, Never>? { .success(output) }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Wrapped, Never>>(subscriber: S) {
            if let output { subscriber.receive(only: output) } else { subscriber.receiveOnly(.finished) }
        }
    }
}

extension Result {
    /// Publishes the value and then finishes, or fails at once.
    @_disfavoredOverload @inlinable public var publisher: Result<Success, Failure>.Stream::Publisher { .init(self) }

    /// The publisher of a result.
    public struct Publisher: Stream::Publisher {
        /// The type of the value.
        public typealias Output = Success

        /// The value or the error.
        public let result: Result<Success, Failure>

        /// Creates the publisher of `result`.
        @inlinable public init(_ result: Result<Success, Failure>) {
            self.result = result
        }

        /// Creates a publisher of `output`.
        @inlinable public init(_ output: Success) { self.init(.success(output)) }

        /// Creates a publisher that fails.
        @inlinable public init(_ failure: Failure) { self.init(.failure(failure)) }

        // swift-format-ignore: NoLeadingUnderscores
        /// The whole stream.
        @inlinable public var _outcome: Result<Success?, Failure>? { result.map { $0 } }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Success, Failure>>(subscriber: S) {
            switch result {
            case .success(let value): subscriber.receive(only: value)
            case .failure(let error): subscriber.receiveOnly(.failure(error))
            }
        }
    }
}

extension Optional.Stream::Publisher: Sendable where Wrapped: Sendable {}
extension Optional.Stream::Publisher: Equatable where Wrapped: Equatable {}
extension Result.Stream::Publisher: Sendable where Success: Sendable {}
extension Result.Stream::Publisher: Equatable where Success: Equatable, Failure: Equatable {}
