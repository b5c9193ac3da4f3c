/// Publishes the result of work that starts when the future is made, to subscribers early and late.
///
/// - Demand: the value waits for a request; a failure does not.
public final class Future<Output, Failure: Error>: Publisher {
    /// Fulfils the future, from any thread. The first call wins.
    public typealias Promise = @Sendable (Result<Output, Failure>) -> Void

    private let broadcaster: Broadcaster<Output, Failure> = Broadcaster(historyLimit: 1)

    /// Calls `attemptToFulfill` at once.
    public init(_ attemptToFulfill: @escaping (@escaping Promise) -> Void) {
        let isFulfilled: Locked<Bool> = Locked(false)
        attemptToFulfill { [broadcaster] result in
            guard !isFulfilled.exchange(true) else { return }
            switch result {
            case .success(let value):
                broadcaster.send(value)
                broadcaster.send(completion: .finished)
            case .failure(let error): broadcaster.send(completion: .failure(error))
            }
        }
    }

    /// The result. Cancelling the awaiting task does not end the wait; `firstValue()` is the cancellable form.
    public var value: Output {
        get async throws { try await result.get() }
    }

    fileprivate var result: Result<Output, Failure> {
        get async {
            let outcome: Locked<Result<Output, Failure>?> = Locked(nil)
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
    public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        broadcaster.attachWithHistory(subscriber, replaysAfterCompletion: true)
    }
}

extension Future where Failure == Never {
    /// The result. Cancelling the awaiting task does not end the wait.
    public var value: Output {
        get async { await result.get() }
    }
}

extension Future: Sendable where Output: Sendable {}
