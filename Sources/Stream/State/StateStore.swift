/// State that changes only by actions, which a reducer handles one at a time.
///
/// Any thread may send. An action that is sent from inside an effect or a sink is handled after the current one, in
/// order. Releasing the store cancels its effects.
public final class StateStore<State, Action> {
    @usableFromInline let states: StateChanges<State>
    @usableFromInline let effects: RunningEffects<Action>

    /// Creates a store. `reducer` changes the state for an action, and returns what else to do.
    ///
    /// The state is changed in place, so an action copies none of it unless something still holds the old state. Inside
    /// the reducer, read its argument and not the store.
    @inlinable public init(_ initialState: State, reducer: @escaping @Sendable (inout State, Action) -> Effect<Action>)
    {
        states = StateChanges(initialState)
        effects = RunningEffects()
        let handler = SinkReceiver<RunningEffects<Action>.Message, Never>(on: nil) { [states, effects] message in
            switch message {
            case .finished(let handle, let id): effects.forget(handle, id: id)
            case .action(let action, let sender):
                // An action that was queued when its effect was cancelled is stale.
                guard sender?.isClosed != true else { return }
                let effect = states.change { reducer(&$0, action) }
                if !effect.steps.isEmpty { effects.perform(effect) }
            }
        }
        effects.messages.subscribe(handler)
        effects.handles.onClose(handler.cancel)
    }

    deinit { effects.handles.cancel() }

    /// The current state. A read waits for a reducer that is running on another thread, but never for a delivery.
    @inlinable public var state: State { states.value }

    /// Publishes the current state, and then the state after each action, as `CurrentValueSubject` does.
    @inlinable public var publisher: AnyPublisher<State, Never> { states.eraseToAnyPublisher() }

    /// Publishes a slice of the state, now and whenever it changes.
    @inlinable public func publisher<Slice: Equatable>(for slice: @escaping @Sendable (State) -> Slice)
        -> AnyPublisher<Slice, Never>
    {
        states.map(slice).removeDuplicates().eraseToAnyPublisher()
    }

    /// Handles `action` before returning, unless it is sent while another is being handled.
    @inlinable public func send(_ action: Action) { effects.messages.send(.action(action, sender: nil)) }
}

// Its state guards itself, and its effects are touched by one message at a time.
extension StateStore: @unchecked Sendable where State: Sendable, Action: Sendable {}

/// A current value that one caller at a time changes in place. The gate keeps readers out meanwhile.
@usableFromInline final class StateChanges<State>: Publisher {
    @usableFromInline typealias Output = State
    @usableFromInline typealias Failure = Never

    @usableFromInline let gate: Gate
    @usableFromInline let broadcaster: Replayer<State, Never>

    @inlinable init(_ state: State) {
        gate = Gate()
        broadcaster = Replayer(current: state)
    }

    @inlinable var value: State { gate.withTurn { broadcaster.current } }

    @inlinable func change<Result>(_ body: (inout State) -> Result) -> Result {
        // Deliveries come after the change, so that no read waits for them.
        let ownsGate = broadcaster.gate.enter()
        let (result, state, isNow) = gate.withTurn {
            let result = body(&broadcaster.history.newest!)
            let state = broadcaster.current
            // Its place in the order is taken before a subscriber can see the state, so that none gets it twice.
            let isNow = broadcaster.reservePlace(ownsGate: ownsGate) {
                true
            } later: {
                { self.broadcaster.deliver(state) }
            }
            return (result, state, isNow)
        }
        if isNow { broadcaster.deliver(state) }
        if ownsGate || broadcaster.gate.enterOrNudge() { broadcaster.drainAndLeave() }
        return result
    }

    @inlinable func receive<S: Subscriber<State, Never>>(subscriber: S) {
        gate.withTurn { broadcaster.enrol(follower: subscriber, owner: nil) }.welcome(subscriber)
    }
}
