/// Publishes the result of work that starts when the future is made, to subscribers early and late.
///
/// - Demand: the value waits for a request; a failure does not.
public final class Future<Output, Failure: Error>: Publisher {
    /// Fulfils the future, from any thread. The first call wins.
    public typealias Promise = @Sendable (Result<Output, Failure>) -> Void

    /// Guards the two variables. The outcome never changes once it is there.
    @usableFromInline let lock: Lock
    @usableFromInline @exclusivity(unchecked) var outcome: Result<Output, Failure>?
    @usableFromInline @exclusivity(unchecked) var waiting: ContiguousArray<PullSubscription>?

    /// Calls `attemptToFulfill` at once.
    @inlinable public init(_ attemptToFulfill: @escaping (@escaping Promise) -> Void) {
        lock = Lock()
        outcome = nil
        waiting = nil
        attemptToFulfill(assumingSendable { self.fulfil(with: $0) })
    }

    @inlinable func fulfil(with result: Result<Output, Failure>) {
        let subscriptions: ContiguousArray<PullSubscription>? = lock.withLock {
            if outcome == nil { outcome = result }
            return waiting.take()
        }
        if let subscriptions { for subscription in subscriptions { subscription.run() } }
    }

    /// The result. Cancelling the awaiting task does not end the wait; `firstValue()` is the cancellable form.
    public var value: Output {
        get async throws { try await result.get() }
    }

    fileprivate var result: Result<Output, Failure> {
        get async {
            let outcome = Locked<Result<Output, Failure>?>(nil)
            await withCheckedContinuation { (continuation: CheckedContinuation<Void, Never>) in
                subscribe(
                    AnySubscriber {
                        $0.request(.unlimited)
                    } receiveValue: { value in
                        outcome.exchange(.success(value))
                        return .none
                    } receiveCompletion: { completion in
                        if let error: Failure = completion.error { outcome.exchange(.failure(error)) }
                        continuation.resume()
                    })
            }
            return outcome.exchange(nil).unsafelyUnwrapped
        }
    }

    /// Attaches `subscriber`.
    @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        switch lock.withLock({ outcome }) {
        case .success(let value): subscriber.receive(only: value)
        case .failure(let error): subscriber.receiveOnly(.failure(error))
        case nil:
            let subscription = PullSubscription.of(Awaited(self, for: subscriber))
            subscriber.receive(subscription: subscription as Link)
            if !enrol(subscription) { subscription.run() }
        }
    }

    /// Returns false if the result has come meanwhile.
    @inlinable func enrol(_ subscription: PullSubscription) -> Bool {
        lock.withLock {
            guard outcome == nil else { return false }
            var subscriptions = waiting.take() ?? []
            // Whoever cancels a subscription releases its subscriber, so nothing of the program's is released here.
            _ = subscriptions.append(subscription) { $0.isOver }
            waiting = subscriptions
            return true
        }
    }

    @usableFromInline struct Awaited<Downstream: Subscriber<Output, Failure>>: PullSource {
        @usableFromInline let future: Future
        @usableFromInline let downstream: Downstream

        @inlinable init(_ future: Future, for downstream: Downstream) {
            self.future = future
            self.downstream = downstream
        }

        @inlinable func produce(for demand: borrowing AtomicDemand) {
            switch future.lock.withLock({ future.outcome }) {
            case .success(let value): SingleValue(value, for: downstream).produce(for: demand)
            case .failure(let error): if demand.close() { downstream.receive(completion: .failure(error)) }
            case nil: break
            }
        }
    }
}

extension Future where Failure == Never {
    /// The result. Cancelling the awaiting task does not end the wait.
    public var value: Output {
        get async { await result.get() }
    }
}

extension Future: @unchecked Sendable where Output: Sendable {}
