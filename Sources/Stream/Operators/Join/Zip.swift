extension Publisher {
    /// Publishes the first values of both sources as a pair, then the second ones, and so on.
    ///
    ///     a    -1-2-----3-|
    ///     b    -----x-y-----|
    ///     zip  -----A-B-----|      A = (1, x), B = (2, y)
    ///
    /// - Demand: a source that can wait is asked for what the subscriber asks for, at most 32 values ahead of the others,
    ///   so it may be endless. The values of one that cannot are queued without limit.
    /// - Completion: finishes once a finished source has no values left. A failure follows the pairs that need no wait.
    ///   Either way the others are cancelled.
    @inlinable public func zip<P: Publisher>(_ other: P) -> Publishers.Zip<Self, P> where P.Failure == Failure {
        Publishers.Zip(self, other)
    }

    /// Joins two sources, like `zip(_:)`, and publishes what `transform` makes of their values.
    @preconcurrency @inlinable public func zip<P: Publisher, T>(
        _ other: P, _ transform: @escaping @Sendable (Output, P.Output) -> T
    ) -> Publishers.Map<Publishers.Zip<Self, P>, T> where P.Failure == Failure {
        zip(other).map(transform)
    }

    /// Joins three sources, like `zip(_:)`.
    @inlinable public func zip<P: Publisher, Q: Publisher>(_ publisher1: P, _ publisher2: Q)
        -> Publishers.Zip3<Self, P, Q> where P.Failure == Failure, Q.Failure == Failure
    {
        Publishers.Zip3(self, publisher1, publisher2)
    }

    /// Joins three sources, like `zip(_:)`, and publishes what `transform` makes of their values.
    @preconcurrency @inlinable public func zip<P: Publisher, Q: Publisher, T>(
        _ publisher1: P, _ publisher2: Q, _ transform: @escaping @Sendable (Output, P.Output, Q.Output) -> T
    ) -> Publishers.Map<Publishers.Zip3<Self, P, Q>, T> where P.Failure == Failure, Q.Failure == Failure {
        zip(publisher1, publisher2).map(transform)
    }

    /// Joins four sources, like `zip(_:)`.
    @inlinable public func zip<P: Publisher, Q: Publisher, R: Publisher>(
        _ publisher1: P, _ publisher2: Q, _ publisher3: R
    ) -> Publishers.Zip4<Self, P, Q, R> where P.Failure == Failure, Q.Failure == Failure, R.Failure == Failure {
        Publishers.Zip4(self, publisher1, publisher2, publisher3)
    }

    /// Joins four sources, like `zip(_:)`, and publishes what `transform` makes of their values.
    @preconcurrency @inlinable public func zip<P: Publisher, Q: Publisher, R: Publisher, T>(
        _ publisher1: P, _ publisher2: Q, _ publisher3: R,
        _ transform: @escaping @Sendable (Output, P.Output, Q.Output, R.Output) -> T
    ) -> Publishers.Map<Publishers.Zip4<Self, P, Q, R>, T>
    where P.Failure == Failure, Q.Failure == Failure, R.Failure == Failure {
        zip(publisher1, publisher2, publisher3).map(transform)
    }
}

extension Publishers {
    /// The result of `zip` with two sources.
    public struct Zip<A: Publisher, B: Publisher>: Publisher where A.Failure == B.Failure {
        /// The type of the values.
        public typealias Output = (A.Output, B.Output)
        /// The type of the error.
        public typealias Failure = A.Failure

        /// The first source.
        public let a: A
        /// The second source.
        public let b: B

        /// Creates the publisher from its parts.
        @inlinable public init(_ a: A, _ b: B) {
            self.a = a
            self.b = b
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let zipper = Zipper(receiver: .wrapping(subscriber))
            let sides = (zipper.side(for: a), zipper.side(for: b))
            zipper.takeRow = Producer { (zipper.read(sides.0), zipper.read(sides.1)) }
            zipper.connect(a, to: sides.0)
            zipper.connect(b, to: sides.1)
        }
    }
}

extension Publishers.Zip: Sendable where A: Sendable, B: Sendable {}

extension Publishers.Zip: Equatable where A: Equatable, B: Equatable {}

extension Publishers {
    /// The result of `zip` with three sources.
    public struct Zip3<A: Publisher, B: Publisher, C: Publisher>: Publisher
    where A.Failure == B.Failure, A.Failure == C.Failure {
        /// The type of the values.
        public typealias Output = (A.Output, B.Output, C.Output)
        /// The type of the error.
        public typealias Failure = A.Failure

        /// The first source.
        public let a: A
        /// The second source.
        public let b: B
        /// The third source.
        public let c: C

        /// Creates the publisher from its parts.
        @inlinable public init(_ a: A, _ b: B, _ c: C) {
            self.a = a
            self.b = b
            self.c = c
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let zipper = Zipper(receiver: .wrapping(subscriber))
            let sides = (zipper.side(for: a), zipper.side(for: b), zipper.side(for: c))
            zipper.takeRow = Producer { (zipper.read(sides.0), zipper.read(sides.1), zipper.read(sides.2)) }
            zipper.connect(a, to: sides.0)
            zipper.connect(b, to: sides.1)
            zipper.connect(c, to: sides.2)
        }
    }
}

extension Publishers.Zip3: Sendable where A: Sendable, B: Sendable, C: Sendable {}

extension Publishers.Zip3: Equatable where A: Equatable, B: Equatable, C: Equatable {}

extension Publishers {
    /// The result of `zip` with four sources.
    public struct Zip4<A: Publisher, B: Publisher, C: Publisher, D: Publisher>: Publisher
    where A.Failure == B.Failure, A.Failure == C.Failure, A.Failure == D.Failure {
        /// The type of the values.
        public typealias Output = (A.Output, B.Output, C.Output, D.Output)
        /// The type of the error.
        public typealias Failure = A.Failure

        /// The first source.
        public let a: A
        /// The second source.
        public let b: B
        /// The third source.
        public let c: C
        /// The fourth source.
        public let d: D

        /// Creates the publisher from its parts.
        @inlinable public init(_ a: A, _ b: B, _ c: C, _ d: D) {
            self.a = a
            self.b = b
            self.c = c
            self.d = d
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let zipper = Zipper(receiver: .wrapping(subscriber))
            let sides = (zipper.side(for: a), zipper.side(for: b), zipper.side(for: c), zipper.side(for: d))
            zipper.takeRow = Producer {
                (zipper.read(sides.0), zipper.read(sides.1), zipper.read(sides.2), zipper.read(sides.3))
            }
            zipper.connect(a, to: sides.0)
            zipper.connect(b, to: sides.1)
            zipper.connect(c, to: sides.2)
            zipper.connect(d, to: sides.3)
        }
    }
}

extension Publishers.Zip4: Sendable where A: Sendable, B: Sendable, C: Sendable, D: Sendable {}

extension Publishers.Zip4: Equatable where A: Equatable, B: Equatable, C: Equatable, D: Equatable {}
