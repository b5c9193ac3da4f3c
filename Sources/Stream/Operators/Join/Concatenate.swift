extension Publisher {
    /// Goes on with `publisher` once the upstream has finished. It is not subscribed before, nor after a failure.
    ///
    /// - Demand: passed on unchanged. The second publisher gets what is still unmet.
    @inlinable public func append<P: Publisher<Output, Failure>>(_ publisher: P) -> Publishers.Concatenate<Self, P> {
        Publishers.Concatenate(prefix: self, suffix: publisher)
    }

    /// Goes on with `elements` once the upstream has finished.
    @inlinable public func append<S: Sequence<Output>>(_ elements: S)
        -> Publishers.Concatenate<Self, Publishers.Sequence<S, Failure>>
    {
        append(Publishers.Sequence(sequence: elements))
    }

    /// Goes on with `elements` once the upstream has finished.
    @inlinable public func append(_ elements: Output...)
        -> Publishers.Concatenate<Self, Publishers.Sequence<[Output], Failure>>
    {
        append(Publishers.Sequence(sequence: elements))
    }

    /// Starts with `publisher`, and subscribes to the upstream once that has finished.
    ///
    /// What a live upstream sends until then is missed. Before a step that queues, such as `concatMap`, an array goes
    /// whole and at once, so nothing is. Any other prefix is read only as fast as that step works, at most 32 values ahead.
    @inlinable public func prepend<P: Publisher<Output, Failure>>(_ publisher: P) -> Publishers.Concatenate<P, Self> {
        Publishers.Concatenate(prefix: publisher, suffix: self)
    }

    /// Starts with `elements`, and then subscribes to the upstream.
    ///
    /// What a live upstream sends until then is missed. Before a step that queues, such as `concatMap`, an array goes
    /// whole and at once, so nothing is. Any other sequence is read only as fast as that step works, at most 32 values ahead.
    @inlinable public func prepend<S: Sequence<Output>>(_ elements: S)
        -> Publishers.Concatenate<Publishers.Sequence<S, Failure>, Self>
    {
        prepend(Publishers.Sequence(sequence: elements))
    }

    /// Starts with `elements`, and then subscribes to the upstream.
    @inlinable public func prepend(_ elements: Output...)
        -> Publishers.Concatenate<Publishers.Sequence<[Output], Failure>, Self>
    {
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
        @inlinable public init(prefix: Prefix, suffix: Suffix) {
            self.prefix = prefix
            self.suffix = suffix
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            guard let host = Switcher.host(of: subscriber) else {
                let concatenation = Switcher("append", receiver: .wrapping(subscriber), isConcatenation: true)
                concatenation.putFirst(suffix)
                return concatenation.play(prefix)
            }
            host.putFirst(suffix)
            host.putFirst(prefix)
            host.advance()
        }
    }
}

extension Publishers.Concatenate: Sendable where Prefix: Sendable, Suffix: Sendable {}

extension Publishers.Concatenate: Equatable where Prefix: Equatable, Suffix: Equatable {}

// A part that is itself a concatenation hands its own parts over, so that jobs folded with `append` run from one flat list.
extension Switcher {
    /// The concatenation that `subscriber` is waiting to feed, if it is the subscriber of a part.
    @inlinable @inline(__always) static func host(of subscriber: some Subscriber<Output, Failure>) -> Switcher? {
        guard let feeder = subscriber.revealed(as: SwitcherFeeder<Output, Failure, Failure>.self) else { return nil }
        return feeder.inlet.isWaiting && feeder.switcher.isConcatenation ? feeder.switcher : nil
    }

    @inlinable @inline(__always) func putFirst<Part: Publisher<Output, Failure>>(_ part: Part) {
        putFirst(starting: Callback { own($0, as: Switcher.self).play(part) })
    }

    @inlinable @inline(__always) func play<Part: Publisher<Output, Failure>>(_ part: Part) {
        follow(part) { if $0.error == nil { self.advance() } else { self.send(completion: $0) } }
    }
}
