extension Publisher {
    /// Decodes each value. An error cancels the upstream and fails the stream.
    ///
    /// - Demand: passed on unchanged.
    @inlinable public func decode<Item: Decodable, Coder: TopLevelDecoder>(type: Item.Type, decoder: Coder)
        -> Publishers.Decode<Self, Item, Coder> where Output == Coder.Input
    {
        Publishers.Decode(upstream: self, decoder: decoder)
    }

    /// Encodes each value. An error cancels the upstream and fails the stream.
    ///
    /// - Demand: passed on unchanged.
    @inlinable public func encode<Coder: TopLevelEncoder>(encoder: Coder) -> Publishers.Encode<Self, Coder>
    where Output: Encodable {
        Publishers.Encode(upstream: self, encoder: encoder)
    }
}

extension Publishers {
    /// The result of `decode(type:decoder:)`.
    public struct Decode<Upstream: Publisher, Output: Decodable, Coder: TopLevelDecoder>: Publisher
    where Upstream.Output == Coder.Input {
        /// The type of the error.
        public typealias Failure = any Error

        /// The source of the values.
        public let upstream: Upstream
        /// The decoder.
        public let decoder: Coder

        /// Creates the publisher from its parts.
        @inlinable public init(upstream: Upstream, decoder: Coder) {
            self.upstream = upstream
            self.decoder = decoder
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(
                StoppingStage(
                    subscriber, step: { [decoder] in .emit(try decoder.decode(Output.self, from: $0)) }))
        }
    }
}

extension Publishers.Decode: Sendable where Upstream: Sendable, Coder: Sendable {}

extension Publishers {
    /// The result of `encode(encoder:)`.
    public struct Encode<Upstream: Publisher, Coder: TopLevelEncoder>: Publisher where Upstream.Output: Encodable {
        /// The type of the values.
        public typealias Output = Coder.Output
        /// The type of the error.
        public typealias Failure = any Error

        /// The source of the values.
        public let upstream: Upstream
        /// The encoder.
        public let encoder: Coder

        /// Creates the publisher from its parts.
        @inlinable public init(upstream: Upstream, encoder: Coder) {
            self.upstream = upstream
            self.encoder = encoder
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(StoppingStage(subscriber, step: { [encoder] in .emit(try encoder.encode($0)) }))
        }
    }
}

extension Publishers.Encode: Sendable where Upstream: Sendable, Coder: Sendable {}
