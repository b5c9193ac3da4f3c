extension Sequence {
    /// Publishes the elements, and then finishes.
    ///
    /// - Demand: produces on request, so the sequence may be endless. It reads one element ahead, so that finishing needs
    ///   no demand.
    @inlinable public var publisher: Publishers.Sequence<Self, Never> { Publishers.Sequence(sequence: self) }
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
            var iterator: Elements.Iterator = sequence.makeIterator()
            guard let first: Output = iterator.next() else { return subscriber.receiveOnly(.finished) }
            let cursor: Cell<(next: Output, rest: Elements.Iterator)?> = Cell((first, iterator))
            subscriber.receive(
                subscription: PullSubscription(
                    Callback { subscription in
                        // Moved into locals, so that the loop runs in registers.
                        guard var (next, rest): (Output, Elements.Iterator) = cursor.value.take() else { return }
                        while subscription.demand.take() {
                            subscription.demand.add(subscriber.receive(next))
                            guard !subscription.demand.isClosed, let following: Output = rest.next() else {
                                if subscription.demand.close() { subscriber.receive(completion: .finished) }
                                return
                            }
                            next = following
                        }
                        cursor.value = (next, rest)
                    }))
        }
    }
}

extension Publishers.Sequence: Sendable where Elements: Sendable {}

extension Publishers.Sequence: Equatable where Elements: Equatable {}
