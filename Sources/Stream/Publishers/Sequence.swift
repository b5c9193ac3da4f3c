extension Sequence {
    /// Publishes the elements, and then finishes.
    ///
    /// - Demand: produces on request, so the sequence may be endless. It reads one element ahead, so that finishing needs
    ///   no demand.
    @_disfavoredOverload @inlinable public var publisher: Publishers.Sequence<Self, Never> {
        Publishers.Sequence(sequence: self)
    }
}

extension Publishers {
    /// Publishes the elements of a sequence.
    public struct Sequence<Elements: Swift.Sequence, Failure: Error>: Publisher {
        /// The type of the values.
        public typealias Output = Elements.Element

        /// The elements.
        public let sequence: Elements

        /// Creates the publisher from its parts.
        @inlinable public init(sequence: Elements) {
            self.sequence = sequence
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            var iterator = sequence.makeIterator()
            guard let first = iterator.next() else { return subscriber.receiveOnly(.finished) }
            let subscription = PullSubscription.of(SequenceSource(first, iterator, for: subscriber))
            subscription.kind =
                Elements.self == [Output].self || Elements.self == ArraySlice<Output>.self ? .array : .plain
            subscriber.receive(subscription: subscription as Link)
        }
    }
}

extension Publishers.Sequence: Sendable where Elements: Sendable {}

extension Publishers.Sequence: Equatable where Elements: Equatable {}

@usableFromInline struct SequenceSource<Iterator: IteratorProtocol, Downstream: Subscriber>: PullSource
where Iterator.Element == Downstream.Input {
    @usableFromInline var next: Iterator.Element
    @usableFromInline var rest: Iterator
    @usableFromInline let downstream: Downstream

    @inlinable init(_ next: Iterator.Element, _ rest: Iterator, for downstream: Downstream) {
        self.next = next
        self.rest = rest
        self.downstream = downstream
    }

    @inlinable @inline(__always) mutating func produce(for demand: borrowing AtomicDemand) {
        while demand.take() {
            demand.add(downstream.receive(next))
            guard !demand.isClosed, let following = rest.next() else {
                if demand.close() { downstream.receive(completion: .finished) }
                return
            }
            next = following
        }
    }
}
