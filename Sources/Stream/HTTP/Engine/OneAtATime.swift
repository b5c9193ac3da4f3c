/// Runs a publisher for each value in turn, and gives it only the subscriber's own demand.
///
/// `concatMap` would run ahead of demand, and a failure would then discard values that the server has accepted.
struct OneAtATime<Upstream: Publisher, Work: Publisher>: Publisher where Work.Failure == any Error {
    typealias Output = Work.Output
    typealias Failure = any Error

    let upstream: Upstream
    let makeWork: @Sendable (Upstream.Output) throws -> Work

    func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        let switcher = Switcher(receiver: .wrapping(subscriber))
        let inlet = Inlet(.end)
        switcher.add(inlet)
        let queued = Queued(upstream, readAhead: 0, failureWaitsItsTurn: false).tryMap(makeWork)
        switcher.connect(queued, through: inlet, demand: .max(1)) { work in
            switcher.sourceStarted()
            switcher.follow(work) { completion in
                switcher.sourceEnded(completion)
                if completion.error == nil { switcher.request(.max(1), from: inlet) }
            }
            return .none
        } onCompletion: {
            switcher.sourceEnded($0)
        }
    }
}
