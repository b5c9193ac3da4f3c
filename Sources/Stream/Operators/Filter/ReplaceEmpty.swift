extension Publisher {
    /// Publishes `output` if the upstream finishes without a value.
    ///
    /// - Demand: passed on unchanged. The replacement waits for a request.
    @inlinable public func replaceEmpty(with output: Output) -> Publishers.ReplaceEmpty<Self> {
        Publishers.ReplaceEmpty(upstream: self, output: output)
    }
}

extension Publishers {
    /// The result of `replaceEmpty(with:)`.
    public struct ReplaceEmpty<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The replacement.
        public let output: Upstream.Output

        /// Creates the publisher from its parts.
        @inlinable public init(upstream: Upstream, output: Upstream.Output) {
            self.upstream = upstream
            self.output = output
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(TrailingStage(subscriber, rule: ReplaceEmptyRule<Output, Failure>(output)))
        }
    }
}

extension Publishers.ReplaceEmpty: Sendable where Upstream: Sendable, Upstream.Output: Sendable {}

extension Publishers.ReplaceEmpty: Equatable where Upstream: Equatable, Upstream.Output: Equatable {}

@usableFromInline struct ReplaceEmptyRule<Value, Failure: Error>: TrailingRule {
    @usableFromInline let replacement: Cell<Value?>

    @inlinable init(_ replacement: Value) {
        self.replacement = Cell(.some(replacement))
    }

    @inlinable func step(_ input: Value) -> Value? {
        replacement.value = nil
        return .some(input)
    }

    @inlinable func end(_ completion: Subscribers.Completion<Failure>) -> Result<Value?, Failure> {
        completion.error.map { .failure($0) } ?? .success(replacement.value)
    }
}
