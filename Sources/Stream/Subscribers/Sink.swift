import Synchronization

extension Publisher {
    /// Calls closures with each value and with the completion, until the result is cancelled or released.
    ///
    /// If a closure belongs to an actor, both run on that actor, in order. Otherwise they run on the sending thread.
    /// Write `{ @Sendable value in … }` for a closure that should not take on the surrounding actor.
    ///
    /// - Demand: asks for everything.
    @inlinable @inline(__always) public func sink(
        receiveCompletion: @escaping @isolated(any) (Subscribers.Completion<Failure>) -> Void,
        receiveValue: @escaping @isolated(any) (Output) -> Void,
        isolation: isolated (any Actor)? = #isolation
    ) -> AnyCancellable {
        Subscribers.Sink(receiveCompletion: receiveCompletion, receiveValue: receiveValue).attach(
            to: self, from: isolation)
    }
}

extension Publisher where Failure == Never {
    /// Calls a closure with each value, until the result is cancelled or released.
    ///
    /// The closure runs on its actor if it has one, and otherwise on the sending thread.
    ///
    /// - Demand: asks for everything.
    @inlinable @inline(__always) public func sink(
        receiveValue: @escaping @isolated(any) (Output) -> Void, isolation: isolated (any Actor)? = #isolation
    ) -> AnyCancellable {
        Subscribers.Sink.calling(receiveValue).attach(to: self, from: isolation)
    }
}

extension Subscribers {
    /// The subscriber behind `sink`.
    public final class Sink<Input, Failure: Error>: Subscriber, Cancellable, CustomStringConvertible, FiniteWork,
        @unchecked Sendable
    {
        // `uses` protects the closures: it counts the calls in progress, and the last one out of a closed sink frees them.
        // Both flags make it negative, which the processor tests for free.
        @inlinable static var closed: Int { .min }
        @inlinable static var freed: Int { .min / 2 }

        @usableFromInline let uses: Atomic<Int>
        /// Guards the two variables below it. They are inline, which saves an inlet for every subscription.
        @usableFromInline let lock: Lock
        @usableFromInline @exclusivity(unchecked) var upstream: Link?
        @usableFromInline @exclusivity(unchecked) var phase: Inlet.Phase
        @usableFromInline let queue: ActorQueue?
        @usableFromInline @exclusivity(unchecked) var onValue: Callback<Input>?
        @usableFromInline @exclusivity(unchecked) var onCompletion: Callback<Completion<Failure>>?

        /// Creates a sink whose closures run on their actor, if they have one.
        @inlinable public convenience init(
            receiveCompletion: @escaping @isolated(any) (Completion<Failure>) -> Void,
            receiveValue: @escaping @isolated(any) (Input) -> Void
        ) {
            let actor = receiveValue.isolation ?? receiveCompletion.isolation
            var onCompletion = Callback(assumingIsolationOf: receiveCompletion)
            if let other = receiveCompletion.isolation, other !== actor {
                // The closures belong to different actors, so the completion makes a second hop after the last value.
                onCompletion = Callback { [onCompletion] completion in
                    ActorQueue(other).submit { onCompletion.body(completion) }
                }
            }
            self.init(on: actor, onValue: Callback(assumingIsolationOf: receiveValue), onCompletion: onCompletion)
        }

        @inlinable @inline(__always)
        init(on actor: (any Actor)?, onValue: Callback<Input>, onCompletion: Callback<Completion<Failure>>? = nil) {
            uses = Atomic(0)
            lock = Lock()
            upstream = nil
            phase = .waiting
            self.onCompletion = onCompletion
            guard let actor else {
                (queue, self.onValue) = (nil, onValue)
                return
            }
            let queue = ActorQueue(actor)
            self.queue = queue
            // In the closure, so that a sink with no actor tests nothing for each value.
            self.onValue = Callback { input in
                if queue.isClear { onValue.body(input) } else { queue.enqueue { onValue.body(input) } }
            }
        }

        @inlinable @inline(never) static func calling(_ onValue: @escaping @isolated(any) (Input) -> Void) -> Sink {
            Sink(on: onValue.isolation, onValue: Callback(assumingIsolationOf: onValue))
        }

        /// Creates a sink that calls plain closures on `actor`.
        @inlinable convenience init(
            on actor: (any Actor)?, _ onValue: @escaping (Input) -> Void,
            onCompletion: ((Completion<Failure>) -> Void)? = nil
        ) {
            self.init(on: actor, onValue: Callback(onValue), onCompletion: onCompletion.map(Callback.init))
        }

        /// The closure for values, which goes through the actor if there is one, or one that does nothing once the sink has ended.
        public var receiveValue: (Input) -> Void {
            var closure: ((Input) -> Void)?
            whileOpen { closure = onValue?.body }
            return closure ?? { _ in }
        }

        /// The closure for the completion, or one that does nothing once the sink has ended.
        public var receiveCompletion: (Completion<Failure>) -> Void {
            var closure: ((Completion<Failure>) -> Void)?
            whileOpen { closure = onCompletion?.body }
            return closure ?? { _ in }
        }

        /// The name of the type.
        public var description: String { "Sink" }

        /// Asks for everything. A second subscription is cancelled.
        @inlinable @inline(__always) public func receive(subscription: any Subscription) {
            lock.lock()
            let isFirst = phase == .waiting
            if isFirst { (upstream, phase) = (.to(subscription), .attached) }
            lock.unlock()
            // The caller keeps the subscription alive, where the link would have to be retained.
            if isFirst { subscription.request(.unlimited) } else { subscription.cancel() }
        }

        /// Calls the closure for values.
        @inlinable public func receive(_ input: Input) -> Demand {
            whileOpen { onValue.callInPlace(input) }
            return .none
        }

        /// Calls the closure for the completion, and releases both closures.
        @inlinable public func receive(completion: Completion<Failure>) {
            guard detach().wasOpen else { return }
            if let queue, !queue.isClear {
                queue.enqueue { self.deliver(completion: completion) }
            } else {
                deliver(completion: completion)
            }
        }

        /// Stops the stream, discards what is queued for the actor, and releases the closures.
        @inlinable public func cancel() {
            silence()
            detach().link?.cancel()
        }

        @usableFromInline var isOver: Bool { uses.load(ordering: .relaxed) < 0 }

        @inlinable @inline(__always) func detach() -> (wasOpen: Bool, link: Link?) {
            lock.lock()
            let (wasOpen, link) = (exchange(&phase, with: .closed) != .closed, upstream.take())
            lock.unlock()
            return (wasOpen, link)
        }

        @inlinable @inline(__always) func attach<P: Publisher<Input, Failure>>(
            to publisher: P, from caller: (any Actor)?
        )
            -> AnyCancellable
        {
            queue?.trust(caller)
            publisher.subscribe(self)
            queue?.trust(nil)
            return AnyCancellable(watching: self)
        }

        @inlinable func deliver(completion: Completion<Failure>) {
            whileOpen {
                silence()
                onCompletion?.body(completion)
            }
        }

        @inlinable @inline(__always) func whileOpen(_ body: () -> Void) {
            if uses.wrappingAdd(1, ordering: .acquiring).newValue >= 0 { body() }
            if uses.wrappingAdd(-1, ordering: .releasing).newValue < 0 { freeClosuresIfUnused() }
        }

        @inlinable @inline(__always) func silence() {
            if uses.bitwiseOr(Self.closed, ordering: .releasing).oldValue == 0 { freeClosuresIfUnused() }
            queue?.close()
        }

        @inlinable @inline(never) func freeClosuresIfUnused() {
            guard uses.compareExchange(expected: Self.closed, desired: Self.freed, ordering: .acquiring).exchanged
            else {
                return
            }
            onValue = nil
            onCompletion = nil
        }
    }
}
