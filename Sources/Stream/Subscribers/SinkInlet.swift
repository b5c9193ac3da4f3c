import Synchronization

/// The subscriber behind `sink` and `assign`. It is its own inlet, which saves an allocation for every subscription.
@usableFromInline final class SinkInlet<Input, Failure: Error>: Inlet, Subscriber, @unchecked Sendable {
    @usableFromInline typealias Completion = Subscribers.Completion<Failure>

    // `uses` protects the closures: it counts the calls in progress, and the last one out of a closed sink frees them.
    // Both flags make it negative, which the processor tests for free.
    @inlinable static var closed: Int { .min }
    @inlinable static var freed: Int { .min / 2 }

    @usableFromInline let uses: Atomic<Int>
    @usableFromInline let queue: ActorQueue?
    @usableFromInline @exclusivity(unchecked) var onValue: Callback<Input>?
    @usableFromInline @exclusivity(unchecked) var onCompletion: Callback<Completion>?

    /// Creates a sink whose closures run on their actor, if they have one.
    @inlinable convenience init(
        receiveCompletion: @escaping @isolated(any) (Completion) -> Void,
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

    /// Creates a sink that calls plain closures on `actor`.
    @inlinable @inline(__always)
    init(on actor: (any Actor)?, onValue: Callback<Input>, onCompletion: Callback<Completion>? = nil) {
        uses = Atomic(0)
        self.onCompletion = onCompletion
        if let actor {
            let queue = ActorQueue(actor)
            self.queue = queue
            // In the closure, so that a sink with no actor tests nothing for each value.
            self.onValue = Callback { input in
                if queue.isClear { onValue.body(input) } else { queue.enqueue { onValue.body(input) } }
            }
        } else {
            (queue, self.onValue) = (nil, onValue)
        }
        super.init(.end)
    }

    @inlinable convenience init(
        on actor: (any Actor)?, _ onValue: @escaping (Input) -> Void, onCompletion: ((Completion) -> Void)? = nil
    ) {
        self.init(on: actor, onValue: Callback(onValue), onCompletion: onCompletion.map(Callback.init))
    }

    @inlinable @inline(never) static func calling(_ onValue: @escaping @isolated(any) (Input) -> Void) -> SinkInlet {
        SinkInlet(on: onValue.isolation, onValue: Callback(assumingIsolationOf: onValue))
    }

    @inlinable @inline(__always) func subscribe<P: Publisher<Input, Failure>>(
        to publisher: P, from caller: (any Actor)?
    )
        -> AnyCancellable
    {
        queue?.trust(caller)
        publisher.subscribe(self)
        queue?.trust(nil)
        return AnyCancellable(watching: self)
    }

    @inlinable @inline(__always) func receive(subscription: any Subscription) {
        // The caller keeps the subscription alive, where the link would have to be retained.
        if keep(subscription) { subscription.request(.unlimited) } else { subscription.cancel() }
    }

    @inlinable func receive(_ input: Input) -> Subscribers.Demand {
        if enter() { onValue.callInPlace(input) } else { giveBack() }
        leave()
        return .none
    }

    @inlinable func receive(completion: Completion) {
        guard finish() else { return }
        if let queue, !queue.isClear {
            queue.enqueue { self.deliver(completion: completion) }
        } else {
            deliver(completion: completion)
        }
    }

    @usableFromInline override var isOver: Bool { uses.load(ordering: .relaxed) < 0 }

    @usableFromInline override func cancel() {
        silence()
        guard let queue else {
            _ = close(cancelling: true)
            return
        }
        Cancellation.asOneStep {
            queue.close()
            close(cancelling: true)
        }
    }

    @inlinable func deliver(completion: Completion) {
        whileOpen {
            silence()
            queue?.close()
            onCompletion?.body(completion)
        }
    }

    @inlinable func whileOpen(_ body: () -> Void) {
        if enter() { body() }
        leave()
    }

    /// Returns whether the sink is open. Call `leave` either way.
    @inlinable @inline(__always) func enter() -> Bool { uses.wrappingAdd(1, ordering: .acquiring).newValue >= 0 }

    @inlinable @inline(__always) func leave() {
        if uses.wrappingAdd(-1, ordering: .releasing).newValue < 0 { freeClosuresIfUnused() }
    }

    @inlinable @inline(__always) func silence() {
        if uses.bitwiseOr(Self.closed, ordering: .releasing).oldValue == 0 { freeClosuresIfUnused() }
    }

    @inlinable @inline(never) func freeClosuresIfUnused() {
        guard uses.compareExchange(expected: Self.closed, desired: Self.freed, ordering: .acquiring).exchanged else {
            return
        }
        onValue = nil
        onCompletion = nil
    }
}
