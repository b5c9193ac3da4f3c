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
    public func receive<S: Subscriber<Output, Never>>(subscriber: S) {
        let run: ObservationRun<Output> = ObservationRun(Outlet(subscriber), read: read, on: actor ?? Unowned())
        run.outlet.open()
        if actor == nil { run.queue.trusting(run.actor) { run.start() } } else { run.start() }
    }
}

// Constant, and the closure only ever runs on its actor.
extension ObservationPublisher: @unchecked Sendable where Output: Sendable {}

/// Its parts are constant, and guard themselves.
private final class ObservationRun<Output>: @unchecked Sendable {
    let outlet: Outlet<Output, Never>
    let actor: any Actor
    let queue: ActorQueue
    private let read: Producer<Output>

    init(_ outlet: Outlet<Output, Never>, read: Producer<Output>, on actor: any Actor) {
        self.outlet = outlet
        self.read = read
        self.actor = actor
        queue = ActorQueue(actor)
        // The models hold the run weakly, since they would keep it until their next change. This holds it instead.
        outlet.inlets.onClose { self.queue.close() }
    }

    func start() { queue.submit { self.publish() } }

    private func publish() {
        let value: Output = withObservationTracking(read.body) { [weak self] in
            self?.queue.enqueue { self?.publish() }
        }
        outlet.withTurn { outlet.emit(value, keepingNewest: 1) }
    }
}
