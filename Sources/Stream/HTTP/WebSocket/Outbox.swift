/// Takes the outgoing messages of a WebSocket from their publisher, one at a time and only when asked.
final class Outbox: Subscriber, Cancellable, Sendable {
    private struct State {
        var subscription: (any Subscription)?
        /// One that was asked for may come after its connection has gone, and then waits here for the next.
        var messages = RingBuffer<WebSocketMessage>()
        var isAsking = false
    }

    /// Nil once cancelled.
    private let state = Locked<State?>(State())
    private let wake: @Sendable () -> Void

    /// `wake` is called when `next` may have something to give.
    init(wake: @escaping @Sendable () -> Void) {
        self.wake = wake
    }

    func subscribe(to source: AnyPublisher<WebSocketMessage, Never>) {
        Queued(source).subscribe(self)
    }

    func next() -> WebSocketMessage? {
        let subscription: (any Subscription)? = state.withLock { state in
            guard state?.messages.isEmpty == true, state?.isAsking == false, state?.subscription != nil else {
                return nil
            }
            state?.isAsking = true
            return state?.subscription
        }
        subscription?.request(.max(1))
        return state.withLock { $0?.messages.popFirst() }
    }

    func cancel() { state.exchange(nil)?.subscription?.cancel() }

    func receive(subscription: any Subscription) {
        let isWanted = state.withLock { state in
            state?.subscription = subscription
            return state != nil
        }
        if isWanted { wake() } else { subscription.cancel() }
    }

    func receive(_ message: WebSocketMessage) -> Subscribers.Demand {
        state.withLock { state in
            state?.messages.append(message)
            state?.isAsking = false
        }
        wake()
        return .none
    }

    func receive(completion: Subscribers.Completion<Never>) {
        release(state.withLock { $0?.subscription.take() })
    }
}
