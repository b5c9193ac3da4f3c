/// Work that a reducer asks a `StateStore` to do.
public struct Effect<Action> {
    @usableFromInline struct Step {
        let id: AnyHashable?
        let publisher: AnyPublisher<Action, Never>?
    }

    @usableFromInline let steps: [Step]

    @inlinable init(steps: [Step]) {
        self.steps = steps
    }

    /// Nothing to do.
    @inlinable public static var none: Self { Self(steps: []) }

    /// Sends the store each action that `publisher` publishes. With an `id`, it replaces the effect that has that id.
    public static func run<P: Publisher<Action, Never>>(_ publisher: P, id: AnyHashable? = nil) -> Self {
        Self(steps: [Step(id: id, publisher: publisher.eraseToAnyPublisher())])
    }

    /// Cancels the effect that has `id`, if one is running.
    public static func cancel(id: AnyHashable) -> Self { Self(steps: [Step(id: id, publisher: nil)]) }

    /// Does all of `effects`, starting them in order.
    public static func merge(_ effects: Self...) -> Self { merge(effects) }

    /// Does all of `effects`, starting them in order. Use it in place of folding many effects two at a time.
    public static func merge(_ effects: [Self]) -> Self { Self(steps: effects.flatMap(\.steps)) }
}

/// The effects of one store. Each is known by an inlet that closes only when it is cancelled, not when it finishes.
///
/// Only the handling of messages touches it, and those take turns.
@usableFromInline final class RunningEffects<Action> {
    @usableFromInline enum Message {
        case action(Action, sender: Inlet?)
        /// It queues behind the effect's last action, so that the effect can be cancelled until that has been handled.
        case finished(Inlet, id: AnyHashable?)
    }

    @usableFromInline let messages = PassthroughSubject<Message, Never>()
    @usableFromInline let handles = LinkSet()
    private var named: [AnyHashable: Inlet] = [:]

    @usableFromInline init() {}

    @usableFromInline func perform(_ effect: Effect<Action>) {
        for step in effect.steps {
            if let id = step.id { named.removeValue(forKey: id)?.cancel() }
            if let publisher = step.publisher { run(publisher, id: step.id) }
        }
    }

    @usableFromInline func forget(_ handle: Inlet, id: AnyHashable?) {
        if let id, named[id] === handle { named[id] = nil }
        _ = handle.finish()
    }

    private func run(_ publisher: AnyPublisher<Action, Never>, id: AnyHashable?) {
        let handle = handles.addInlet()
        if let id { named[id] = handle }
        let sink = SinkReceiver<Action, Never>(on: nil) { [messages] in
            messages.send(.action($0, sender: handle))
        } onCompletion: { [messages] _ in
            messages.send(.finished(handle, id: id))
        }
        handle.attach(link: Teardown(sink.cancel))
        publisher.subscribe(sink)
    }
}
