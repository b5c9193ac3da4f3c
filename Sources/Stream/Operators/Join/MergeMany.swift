extension Publisher {
    /// Merges two sources of one type, like `merge(with:)`, into a merge that can take any number more.
    @inlinable public func merge(with other: Self) -> Publishers.MergeMany<Self> { Publishers.MergeMany(self, other) }
}

extension Collection where Element: Publisher {
    /// Merges the publishers, like `merge(with:)`. An empty collection finishes at once.
    @_disfavoredOverload @inlinable public func merge() -> Publishers.MergeMany<Element> { Publishers.MergeMany(self) }
}

extension Publishers {
    /// The merge of any number of sources of one type.
    public struct MergeMany<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The sources.
        public let publishers: [Upstream]

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            Merger.run(subscriber) { merger in
                for publisher in publishers { merger.merge(publisher) }
            }
        }

        /// Merges the given sources.
        @inlinable public init(_ upstream: Upstream...) {
            publishers = upstream
        }

        /// Merges the sources in a sequence.
        @inlinable public init<S: Swift.Sequence<Upstream>>(_ upstream: S) {
            publishers = Array(upstream)
        }

        /// Widens the merge by one source.
        @inlinable public func merge(with other: Upstream) -> MergeMany { MergeMany(publishers + [other]) }
    }
}

extension Publishers.MergeMany: Sendable where Upstream: Sendable {}

extension Publishers.MergeMany: Equatable where Upstream: Equatable {}
