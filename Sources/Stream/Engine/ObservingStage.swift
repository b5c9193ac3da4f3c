/// A stage that reports each signal just before passing it on. Only the first of cancel and completion is reported.
struct ObservingStage<Downstream: Subscriber>: Stage {
    typealias Failure = Downstream.Failure

    /// The part that the subscriber holds. It lets go of the closures when the stream ends.
    private final class Tap: Subscription {
        struct Hooks {
            let onRequest: ((Subscribers.Demand) -> Void)?
            let onCancel: (() -> Void)?
        }

        let inlet: Inlet = Inlet()
        let hooks: Locked<Hooks?>

        init(_ hooks: Hooks) {
            self.hooks = Locked(hooks)
        }

        func request(_ demand: Subscribers.Demand) {
            report(demand)
            inlet.request(demand)
        }

        func report(_ demand: Subscribers.Demand) {
            if demand != .none { hooks.withLock { $0 }?.onRequest?(demand) }
        }

        func cancel() {
            hooks.exchange(nil)?.onCancel?()
            inlet.cancel()
        }
    }

    let downstream: Downstream
    private let tap: Tap
    private let onSubscription: ((any Subscription) -> Void)?
    private let onValue: ((Downstream.Input) -> Void)?
    private let onCompletion: ((Subscribers.Completion<Failure>) -> Void)?

    init(
        _ downstream: Downstream, onSubscription: ((any Subscription) -> Void)? = nil,
        onValue: ((Downstream.Input) -> Void)? = nil, onCompletion: ((Subscribers.Completion<Failure>) -> Void)? = nil,
        onCancel: (() -> Void)? = nil, onRequest: ((Subscribers.Demand) -> Void)? = nil
    ) {
        self.downstream = downstream
        self.tap = Tap(Tap.Hooks(onRequest: onRequest, onCancel: onCancel))
        self.onSubscription = onSubscription
        self.onValue = onValue
        self.onCompletion = onCompletion
    }

    func receive(subscription: any Subscription) {
        guard tap.inlet.attach(subscription) else { return }
        onSubscription?(subscription)
        downstream.receive(subscription: tap)
    }

    func receive(_ input: Downstream.Input) -> Subscribers.Demand {
        guard !tap.inlet.isClosed else { return .none }
        onValue?(input)
        let added: Subscribers.Demand = downstream.receive(input)
        tap.report(added)
        return added
    }

    func receive(completion: Subscribers.Completion<Failure>) {
        guard tap.hooks.exchange(nil) != nil, tap.inlet.finish() else { return }
        onCompletion?(completion)
        downstream.receive(completion: completion)
    }
}
