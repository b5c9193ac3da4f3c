/// Work that a reducer asks a `StateStore` to do.
public struct Effect<Action> {
    fileprivate struct Step {
        let id: AnyHashable?
        let publisher: AnyPublisher<Action, Never>?
    }

    fileprivate let steps: [Step]

    /// Nothing to do.
    public static var none: Self { Self(steps: []) }

    /// Sends the store each action that `publisher` publishes. With an `id`, it replaces the effect that has that id.
    public static func run<P: Publisher<Action, Never>>(_ publisher: P, id: AnyHashable? = nil) -> Self {
        Self(steps: [Step(id: id, publisher: publisher.eraseToAnyPublisher())])
    }

    /// Cancels the effect that has `id`, if one is running.
    public static func cancel(id: AnyHashable) -> Self { Self(steps: [Step(id: id, publisher: nil)]) }

    /// Does all of `effects`, starting them in order.
    public static func merge(_ effects: Self...) -> Self { Self(steps: effects.flatMap(\.steps)) }
}

/// State that changes only by actions, which a reducer handles one at a time.
///
/// Any thread may send. An action that is sent from inside an effect or a sink is handled after the current one, in
/// order. Releasing the store cancels its effects.
public final class StateStore<State, Action> {
    private typealias Message = RunningEffects<Action>.Message

    private let states: CurrentValueSubject<State, Never>
    private let effects: RunningEffects<Action> = RunningEffects()

    /// Creates a store. `reducer` changes the state for an action, and returns what else to do.
    public init(_ initialState: State, reducer: @escaping @Sendable (inout State, Action) -> Effect<Action>) {
        states = CurrentValueSubject(initialState)

        let handler: Subscribers.Sink<Message, Never> = Subscribers.Sink(on: nil) { [states, effects] message in
            switch message {
            case .finished(let handle, let id): effects.forget(handle, id: id)
            case .action(let action, let sender):
                // An action that was queued when its effect was cancelled is stale.
                guard sender?.isClosed != true else { return }
                var state: State = states.value
                let effect: Effect<Action> = reducer(&state, action)
                states.send(state)
                for step in effect.steps { effects.perform(step) }
            }
        }
        effects.messages.subscribe(handler)
        effects.handles.onClose(handler.cancel)
    }

    deinit { effects.handles.close() }

    /// The current state.
    public var state: State { states.value }

    /// Publishes the current state, and then the state after each action, as `CurrentValueSubject` does.
    public var publisher: AnyPublisher<State, Never> { states.eraseToAnyPublisher() }

    /// Publishes a slice of the state, now and whenever it changes.
    public func publisher<Slice: Equatable>(for slice: @escaping @Sendable (State) -> Slice) -> AnyPublisher<
        Slice, Never
    > {
        states.map(slice).removeDuplicates().eraseToAnyPublisher()
    }

    /// Handles `action` before returning, unless it is sent while another is being handled.
    public func send(_ action: Action) { effects.messages.send(.action(action, sender: nil)) }
}

/// The effects of one store. Each is known by an inlet that closes only when it is cancelled, not when it finishes.
///
/// Only the handling of messages touches it, and those take turns.
private final class RunningEffects<Action> {
    enum Message {
        case action(Action, sender: Inlet?)
        /// It queues behind the effect's last action, so that the effect can be cancelled until that has been handled.
        case finished(Inlet, id: AnyHashable?)
    }

    let messages: PassthroughSubject<Message, Never> = PassthroughSubject()
    let handles: InletSet = InletSet()
    private var named: [AnyHashable: Inlet] = [:]

    func perform(_ step: Effect<Action>.Step) {
        if let id: AnyHashable = step.id, let replaced: Inlet = named.removeValue(forKey: id) {
            replaced.cancel()
            handles.remove(replaced)
        }
        guard let publisher: AnyPublisher<Action, Never> = step.publisher else { return }
        let handle: Inlet = handles.add()
        if let id: AnyHashable = step.id { named[id] = handle }
        let sink: Subscribers.Sink<Action, Never> = Subscribers.Sink(on: nil) { [messages] in
            messages.send(.action($0, sender: handle))
        } onCompletion: { [messages, id = step.id] _ in
            messages.send(.finished(handle, id: id))
        }
        handle.attach(Disconnection(connection: sink))
        publisher.subscribe(sink)
    }

    func forget(_ handle: Inlet, id: AnyHashable?) {
        if let id, named[id] === handle { named[id] = nil }
        handles.remove(handle)
    }
}

// Its state is in subjects, and its effects are touched by one message at a time.
extension StateStore: @unchecked Sendable where State: Sendable, Action: Sendable {}
