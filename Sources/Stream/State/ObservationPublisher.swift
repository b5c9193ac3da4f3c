import Observation

/// Publishes a value that is read from `@Observable` models: the current one, then the newest after each burst of changes.
///
/// The closure runs on its actor, which should be the models' own. No change made on that actor is missed. A closure
/// with no actor runs in a task; since models announce a change before making it, such a read can come too early.
///
/// - Demand: a subscriber with no demand skips stale values, and gets the newest when it asks.
/// - Completion: never.
public struct ObservationPublisher<Output>: Publisher {
    /// It cannot fail.
    public typealias Failure = Never

    private actor Unowned {}

    private let read: Producer<Output>
    private let actor: (any Actor)?

    /// Creates a publisher of what `read` returns.
    public init(_ read: @escaping @isolated(any) () -> Output) {
        self.read = Producer(assumingIsolationOf: read)
        self.actor = read.isolation
    }

    /// Attaches `subscriber`.
    @inlinable public func receive<S: Subscriber<Output, Never>>(subscriber: S) {
        start(Outlet("ObservationPublisher", subscriber))
    }

    @usableFromInline func start(_ outlet: Outlet<Output, Never>) {
        let run = ObservationRun(outlet, read: read, on: actor ?? Unowned())
        outlet.open()
        guard !outlet.isClosed else { return }
        if actor == nil || ActorProbe(actor).isCurrent { run.publish() } else { run.publishLater() }
    }
}

// Constant, and the closure only ever runs on its actor.
extension ObservationPublisher: @unchecked Sendable where Output: Sendable {}

/// Its parts are constant, and guard themselves.
private final class ObservationRun<Output>: Observable, @unchecked Sendable {
    private let actor: any Actor
    private let queue = ActorQueue()
    private let outlet: Outlet<Output, Never>
    private let read: Producer<Output>
    private let registrar = ObservationRegistrar()

    init(_ outlet: Outlet<Output, Never>, read: Producer<Output>, on actor: any Actor) {
        self.outlet = outlet
        self.read = read
        self.actor = actor
        // The models hold the run weakly. This holds it instead.
        outlet.onClose {
            self.queue.cancel()
            self.endTracking()
        }
    }

    func publish() {
        let value = withObservationTracking {
            registrar.access(self, keyPath: \.queue)
            return read.body()
        } onChange: { [weak self] in
            self?.publishLater()
        }
        if outlet.isClosed { endTracking() }
        outlet.withTurn { outlet.emit(value, keepingNewest: 1) }
    }

    func publishLater() { queue.enqueue(on: actor) { [weak self] in self?.publish() } }

    /// Only a change takes a tracking off its models, so the run is tracked beside them, and feigns one.
    private func endTracking() { registrar.withMutation(of: self, keyPath: \.queue) {} }
}
