extension Publisher {
    /// Goes on with `publisher` once the upstream has finished. It is not subscribed before, nor after a failure.
    ///
    /// - Demand: passed on unchanged. The second publisher gets what is still unmet.
    public func append<P: Publisher<Output, Failure>>(_ publisher: P) -> Publishers.Concatenate<Self, P> {
        Publishers.Concatenate(prefix: self, suffix: publisher)
    }

    /// Goes on with `elements` once the upstream has finished.
    public func append<S: Sequence<Output>>(_ elements: S)
        -> Publishers.Concatenate<Self, Publishers.Sequence<S, Failure>>
    {
        append(Publishers.Sequence(sequence: elements))
    }

    /// Goes on with `elements` once the upstream has finished.
    public func append(_ elements: Output...) -> Publishers.Concatenate<Self, Publishers.Sequence<[Output], Failure>> {
        append(Publishers.Sequence(sequence: elements))
    }

    /// Starts with `publisher`, and subscribes to the upstream once that has finished.
    public func prepend<P: Publisher<Output, Failure>>(_ publisher: P) -> Publishers.Concatenate<P, Self> {
        Publishers.Concatenate(prefix: publisher, suffix: self)
    }

    /// Starts with `elements`, and then subscribes to the upstream.
    public func prepend<S: Sequence<Output>>(_ elements: S)
        -> Publishers.Concatenate<Publishers.Sequence<S, Failure>, Self>
    {
        prepend(Publishers.Sequence(sequence: elements))
    }

    /// Starts with `elements`, and then subscribes to the upstream.
    public func prepend(_ elements: Output...) -> Publishers.Concatenate<Publishers.Sequence<[Output], Failure>, Self> {
        prepend(Publishers.Sequence(sequence: elements))
    }
}

extension Publishers {
    /// The result of `append` and `prepend`.
    public struct Concatenate<Prefix: Publisher, Suffix: Publisher>: Publisher
    where Prefix.Output == Suffix.Output, Prefix.Failure == Suffix.Failure {
        /// The type of the values.
        public typealias Output = Suffix.Output
        /// The type of the error.
        public typealias Failure = Suffix.Failure

        /// The publisher that goes first.
        public let prefix: Prefix
        /// The publisher that follows.
        public let suffix: Suffix

        /// Creates the publisher from its parts.
        public init(prefix: Prefix, suffix: Suffix) {
            self.prefix = prefix
            self.suffix = suffix
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let switcher: Switcher<Output, Failure> = Switcher(subscriber)
            switcher.open(with: prefix) { [suffix] completion in
                if completion.error == nil {
                    switcher.end(with: suffix)
                } else {
                    switcher.outlet.send(completion: completion)
                }
            }
        }
    }
}

extension Publishers.Concatenate: Sendable where Prefix: Sendable, Suffix: Sendable {}

extension Publishers.Concatenate: Equatable where Prefix: Equatable, Suffix: Equatable {}
