/// The queue in front of `concatMap` and `asyncMap`, which loses nothing that a subject sends.
struct Queued<Upstream: Publisher>: Publisher {
    typealias Output = Upstream.Output
    typealias Failure = Upstream.Failure

    let upstream: Upstream
    /// Whether a failure follows the queued values, or else discards them.
    let failureWaitsItsTurn: Bool

    func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        let outlet: Outlet<Output, Failure> = Outlet(subscriber)
        let inlet: Inlet = outlet.inlets.add()
        let pacer: Pacer = Pacer(request: outlet.request(_:from:)) { $0 == 0 || outlet.demand.count > 0 }
        let side: Int = pacer.addSide(inlet)
        let isStarted: Locked<Bool> = Locked(false)
        outlet.open { _ in
            if isStarted.exchange(true) { pacer.pump() } else { pacer.add(.unlimited) }
        }
        outlet.connect(upstream, through: inlet) {
            pacer.noteSubscription(of: side)
        } onValue: { value in
            let owed: Subscribers.Demand? = pacer.noteValue(from: side)
            outlet.send(value)
            return owed ?? .none
        } onCompletion: { [failureWaitsItsTurn] completion in
            outlet.withTurn { outlet.end(completion, isPatient: failureWaitsItsTurn) }
        }

    }
}
