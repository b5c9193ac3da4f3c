extension Publisher {
    /// Publishes the first `maxLength` values, then cancels the upstream and finishes.
    ///
    /// - Demand: passed on unchanged.
    /// - Completion: right after the last value, or at once for a length of zero.
    @inlinable public func prefix(_ maxLength: Int) -> Publishers.Output<Self> {
        require(maxLength >= 0, "prefix needs a maxLength of zero or more, not \(maxLength)")
        return Publishers.Output(upstream: self, range: 0..<maxLength)
    }

    /// Publishes only the value at `index`, counted from zero.
    ///
    /// - Demand: passed on, plus one for each dropped value.
    @inlinable public func output(at index: Int) -> Publishers.Output<Self> {
        require(index >= 0, "output(at:) needs an index of zero or more, not \(index)")
        return Publishers.Output(upstream: self, range: index..<index + (index < .max ? 1 : 0))
    }

    /// Publishes only the values at the positions in `range`, counted from zero.
    ///
    /// - Demand: passed on, plus one for each dropped value.
    @inlinable public func output<R: RangeExpression<Int>>(in range: R) -> Publishers.Output<Self> {
        // A closed range that ends at `Int.max` cannot be made half-open, but no stream gets that far.
        let positions: Range<Int> =
            switch range {
            case let closed as ClosedRange<Int> where closed.upperBound == .max: closed.lowerBound..<Int.max
            case let through as PartialRangeThrough<Int> where through.upperBound == .max: 0..<Int.max
            default: range.relative(to: 0..<Int.max)
            }
        return Publishers.Output(upstream: self, range: positions)
    }
}

extension Publishers {
    /// The result of `prefix(_:)`, `output(at:)` and `output(in:)`.
    public struct Output<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The positions of the values to publish.
        public let range: Range<Int>

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            guard !range.isEmpty else {
                upstream.subscribe(AnySubscriber(receiveSubscription: { $0.cancel() }))
                return subscriber.receiveOnly(.finished)
            }
            let count = Cell<Int>(0)
            upstream.subscribe(
                StoppingStage(
                    subscriber,
                    step: { [range] value in
                        count.value += 1
                        guard count.value > range.lowerBound else { return .skip }
                        if count.value < range.upperBound { return .emit(value) }
                        // A subject that nests its sends can bring more while the last value is being delivered.
                        return count.value == range.upperBound ? .finish(last: value) : .skip
                    }))
        }

        /// Creates the publisher from its parts. The range must not start below zero.
        @inlinable public init(upstream: Upstream, range: Range<Int>) {
            require(range.lowerBound >= 0, "output(in:) needs a range that starts at zero or more, not \(range)")
            self.upstream = upstream
            self.range = range
        }
    }
}

extension Publishers.Output: Sendable where Upstream: Sendable {}

extension Publishers.Output: Equatable where Upstream: Equatable {}
