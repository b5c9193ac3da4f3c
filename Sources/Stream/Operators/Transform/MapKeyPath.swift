extension Publisher {
    /// Publishes one property of each value.
    ///
    /// - Demand: passed on unchanged.
    @inlinable @inline(__always) public func map<T>(_ keyPath: KeyPath<Output, T>) -> Publishers.MapKeyPath<Self, T> {
        Publishers.MapKeyPath(upstream: self, keyPath: keyPath)
    }

    /// Publishes two properties of each value.
    @inlinable @inline(__always) public func map<T0, T1>(
        _ keyPath0: KeyPath<Output, T0>, _ keyPath1: KeyPath<Output, T1>
    )
        -> Publishers.MapKeyPath2<Self, T0, T1>
    {
        Publishers.MapKeyPath2(upstream: self, keyPath0: keyPath0, keyPath1: keyPath1)
    }

    /// Publishes three properties of each value.
    @inlinable @inline(__always) public func map<T0, T1, T2>(
        _ keyPath0: KeyPath<Output, T0>, _ keyPath1: KeyPath<Output, T1>, _ keyPath2: KeyPath<Output, T2>
    ) -> Publishers.MapKeyPath3<Self, T0, T1, T2> {
        Publishers.MapKeyPath3(upstream: self, keyPath0: keyPath0, keyPath1: keyPath1, keyPath2: keyPath2)
    }
}

extension Publishers {
    /// The result of `map` with one key path.
    public struct MapKeyPath<Upstream: Publisher, Output>: Publisher {
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The property.
        public var keyPath: KeyPath<Upstream.Output, Output> { reader.keyPath }
        @usableFromInline let reader: PropertyReader<Upstream.Output, Output>

        /// Creates the publisher from its parts.
        @inlinable @inline(__always) public init(upstream: Upstream, keyPath: KeyPath<Upstream.Output, Output>) {
            self.upstream = upstream
            reader = PropertyReader(keyPath)
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(MapStage(subscriber, transform: reader.read))
        }
    }
}

extension Publishers {
    /// The result of `map` with two key paths.
    public struct MapKeyPath2<Upstream: Publisher, Output0, Output1>: Publisher {
        /// The type of the values.
        public typealias Output = (Output0, Output1)
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The first property.
        public var keyPath0: KeyPath<Upstream.Output, Output0> { reader0.keyPath }
        @usableFromInline let reader0: PropertyReader<Upstream.Output, Output0>
        /// The second property.
        public var keyPath1: KeyPath<Upstream.Output, Output1> { reader1.keyPath }
        @usableFromInline let reader1: PropertyReader<Upstream.Output, Output1>

        /// Creates the publisher from its parts.
        @inlinable @inline(__always) public init(
            upstream: Upstream, keyPath0: KeyPath<Upstream.Output, Output0>, keyPath1: KeyPath<Upstream.Output, Output1>
        ) {
            self.upstream = upstream
            reader0 = PropertyReader(keyPath0)
            reader1 = PropertyReader(keyPath1)
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let (read0, read1) = (reader0.read, reader1.read)
            upstream.subscribe(MapStage(subscriber) { (read0($0), read1($0)) })
        }
    }
}

extension Publishers {
    /// The result of `map` with three key paths.
    public struct MapKeyPath3<Upstream: Publisher, Output0, Output1, Output2>: Publisher {
        /// The type of the values.
        public typealias Output = (Output0, Output1, Output2)
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The first property.
        public var keyPath0: KeyPath<Upstream.Output, Output0> { reader0.keyPath }
        @usableFromInline let reader0: PropertyReader<Upstream.Output, Output0>
        /// The second property.
        public var keyPath1: KeyPath<Upstream.Output, Output1> { reader1.keyPath }
        @usableFromInline let reader1: PropertyReader<Upstream.Output, Output1>
        /// The third property.
        public var keyPath2: KeyPath<Upstream.Output, Output2> { reader2.keyPath }
        @usableFromInline let reader2: PropertyReader<Upstream.Output, Output2>

        /// Creates the publisher from its parts.
        @inlinable @inline(__always) public init(
            upstream: Upstream, keyPath0: KeyPath<Upstream.Output, Output0>,
            keyPath1: KeyPath<Upstream.Output, Output1>, keyPath2: KeyPath<Upstream.Output, Output2>
        ) {
            self.upstream = upstream
            reader0 = PropertyReader(keyPath0)
            reader1 = PropertyReader(keyPath1)
            reader2 = PropertyReader(keyPath2)
        }

        /// Attaches `subscriber`.
        @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let (read0, read1, read2) = (reader0.read, reader1.read, reader2.read)
            upstream.subscribe(MapStage(subscriber) { (read0($0), read1($0), read2($0)) })
        }
    }
}

// Key paths never change.
extension Publishers.MapKeyPath: @unchecked Sendable where Upstream: Sendable {}
extension Publishers.MapKeyPath2: @unchecked Sendable where Upstream: Sendable {}
extension Publishers.MapKeyPath3: @unchecked Sendable where Upstream: Sendable {}
