extension Publisher where Failure == Never {
    /// Writes each value to a property of `object`, on the caller's actor if it has one.
    ///
    /// It holds `object` until the stream ends, so storing the result in `object` makes a cycle. Use
    /// `assign(to:onWeak:)` there.
    ///
    /// - Demand: asks for everything.
    @_transparent public func assign<Root>(
        @_eagerMove to keyPath: ReferenceWritableKeyPath<Root, Output>, on object: Root,
        isolation: isolated (any Actor)? = #isolation
    ) -> AnyCancellable {
        assign(with: PropertyWriter(keyPath), on: object, isolation: isolation)
    }

    /// Writes each value to a property of `object` for as long as that lives, on the caller's actor if it has one.
    ///
    /// - Demand: asks for everything.
    @_disfavoredOverload @_transparent public func assign<Root: AnyObject>(
        @_eagerMove to keyPath: ReferenceWritableKeyPath<Root, Output>, onWeak object: Root,
        isolation: isolated (any Actor)? = #isolation
    ) -> AnyCancellable {
        assign(with: PropertyWriter(keyPath), onWeak: object, isolation: isolation)
    }

    @inlinable func assign<Root>(with writer: PropertyWriter<Root, Output>, on object: Root, isolation: (any Actor)?)
        -> AnyCancellable
    {
        SinkReceiver(on: isolation, onValue: Callback { writer.write(object, $0) }).subscribe(to: self, from: isolation)
    }

    @inlinable func assign<Root: AnyObject>(
        with writer: PropertyWriter<Root, Output>, onWeak object: Root, isolation: (any Actor)?
    ) -> AnyCancellable {
        let write = Callback { [weak object] in if let object { writer.write(object, $0) } }
        return SinkReceiver(on: isolation, onValue: write).subscribe(to: self, from: isolation)
    }
}

extension Subscribers {
    /// A subscriber that writes each value to a property.
    public final class Assign<Root, Input>: Subscriber, Cancellable, CustomStringConvertible, @unchecked Sendable {
        /// It cannot take a publisher that fails.
        public typealias Failure = Never

        /// The property that is written.
        public let keyPath: ReferenceWritableKeyPath<Root, Input>
        // All properties are constant, and these two guard their own state.
        @usableFromInline let target: Locked<Root?>
        @usableFromInline let sink: SinkReceiver<Input, Never>

        /// Creates a subscriber that writes on the caller's actor, if it has one.
        @inlinable public init(
            object: Root, keyPath: ReferenceWritableKeyPath<Root, Input>, isolation: isolated (any Actor)? = #isolation
        ) {
            let target = Locked<Root?>(object)
            self.keyPath = keyPath
            self.target = target
            self.sink = SinkReceiver(
                on: isolation, onValue: Callback { object[keyPath: keyPath] = $0 },
                onCompletion: Callback { _ in target.exchange(nil) })
        }

        /// The object that is written to, or nil once the stream has ended.
        public var object: Root? { target.withLock { $0 } }

        /// The name of the type.
        public var description: String { "Assign" }

        /// Asks for everything. A second subscription is cancelled.
        public func receive(subscription: any Subscription) { sink.receive(subscription: subscription) }

        /// Writes the value.
        @inlinable public func receive(_ input: Input) -> Demand { sink.receive(input) }

        /// Releases the object.
        public func receive(completion: Completion<Never>) { sink.receive(completion: completion) }

        /// Stops the stream and releases the object.
        public func cancel() {
            sink.cancel()
            target.exchange(nil)
        }
    }
}
