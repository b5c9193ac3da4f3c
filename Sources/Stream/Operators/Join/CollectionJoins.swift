extension Collection where Element: Publisher {
    /// Zips the publishers into arrays, like `zip(_:)`. An empty collection finishes at once.
    public func zip() -> Publishers.ZipMany<Element> { Publishers.ZipMany(publishers: Array(self)) }

    /// Combines the newest values into arrays, like `combineLatest(_:)`. An empty collection finishes at once.
    public func combineLatest() -> Publishers.CombineLatestMany<Element> {
        Publishers.CombineLatestMany(publishers: Array(self))
    }
}

extension Publishers {
    /// The result of `zip()` on a collection.
    public struct ZipMany<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = [Upstream.Output]
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        let publishers: [Upstream]

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let zipper: Zipper<Output, Failure> = Zipper(subscriber)
            zipper.start { [lanes = publishers.map(zipper.lane)] in lanes.map { $0() } }
        }
    }
}

extension Publishers.ZipMany: Sendable where Upstream: Sendable {}

extension Publishers.ZipMany: Equatable where Upstream: Equatable {}

extension Publishers {
    /// The result of `combineLatest()` on a collection.
    public struct CombineLatestMany<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = [Upstream.Output]
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        let publishers: [Upstream]

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let combiner: Combiner<Output, Failure> = Combiner(subscriber)
            combiner.start { [lanes = publishers.map(combiner.lane)] in lanes.map { $0() } }
        }
    }
}

extension Publishers.CombineLatestMany: Sendable where Upstream: Sendable {}

extension Publishers.CombineLatestMany: Equatable where Upstream: Equatable {}
