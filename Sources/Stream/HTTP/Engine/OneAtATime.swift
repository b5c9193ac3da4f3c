/// Runs a publisher for each value in turn, and gives it only the subscriber's own demand.
///
/// `concatMap` would run ahead of demand, and a failure would then discard values that the server has accepted.
struct OneAtATime<Upstream: Publisher, Work: Publisher>: Publisher where Work.Failure == any Error {
    typealias Output = Work.Output
    typealias Failure = any Error

    let upstream: Upstream
    let makeWork: @Sendable (Upstream.Output) throws -> Work

    func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        let switcher = Switcher("post", receiver: .wrapping(subscriber))
        let lane = Lane<Upstream.Output, Upstream.Failure>(feeding: switcher)
        lane.run(upstream) {
            while switcher.running.count == 0, switcher.demand.count > 0, let value = lane.takeToWorkOn() {
                switcher.running.start()
                do {
                    switcher.follow(try makeWork(value)) {
                        switcher.sourceEnded($0)
                        lane.backlog.remove()
                        switcher.wake(lane)
                    }
                } catch {
                    switcher.sourceEnded(.failure(error))
                }
            }
            guard switcher.running.count == 0 else { return 0 }
            if let completion = lane.takeCompletion() { switcher.sourceEnded(completion.mapError { $0 }) }
            return Swift.min(1, switcher.demand.count)
        }
    }
}
