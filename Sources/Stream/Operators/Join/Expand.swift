import Synchronization

extension Publisher {
    /// Publishes each value, and then all that it leads to, depth first. `next` returns nil where a value leads nowhere.
    ///
    ///     request(firstPage).expand { page in page.next.map { request($0) } }
    ///
    /// The stack stays flat, however long the chain is.
    ///
    /// - Demand: one value at a time. `next` runs right after a value is delivered, and its publisher is subscribed to
    ///   only when another value is wanted. The values of a source that cannot wait are queued without limit.
    /// - Completion: finishes when every publisher has. Any failure ends it.
    @_disfavoredOverload @preconcurrency @inlinable
    public func expand<P: Publisher<Output, Failure>>(_ next: @escaping @Sendable (Output) -> P?) -> AnyPublisher<
        Output, Failure
    > {
        AnyPublisher(attach: { subscriber in
            let expander = Expander<Output, Failure>(receiver: subscriber.receiver)
            expander.open()
            expander.follow(self, as: expander.withTurn { expander.addLevel() }, next: next)
        })
    }
}

/// The publishers that one `expand` is inside of, each behind a lane. Only the innermost is taken from.
@usableFromInline final class Expander<Output, Failure: Error>: Outlet<Output, Failure>, @unchecked Sendable {
    /// `subscribe` is there until a value is wanted of it.
    @usableFromInline typealias Level = (lane: Lane<Output, Failure>, subscribe: Errand?)

    /// The gate guards them.
    @usableFromInline @exclusivity(unchecked) var levels: [Level]
    @usableFromInline let hasNewDemand: Atomic<Bool>

    @inlinable init(receiver: Receiver<Output, Failure>) {
        levels = []
        hasNewDemand = Atomic(false)
        super.init("expand", receiver: receiver)
    }

    @inlinable func addLevel() -> Lane<Output, Failure> {
        let lane = Lane<Output, Failure>(feeding: self, readAhead: min(reserve, Subscribers.Demand.window))
        levels.append((lane, nil))
        return lane
    }

    @inlinable func follow<P: Publisher<Output, Failure>>(
        _ source: some Publisher<Output, Failure>, as lane: Lane<Output, Failure>, next: @escaping (Output) -> P?
    ) {
        lane.connect(source) {
            self.withTurn {
                while self.levels.last?.lane === lane, self.demand.count > 0, let value = lane.take() {
                    self.emit(value)
                    guard !self.isClosed, let child = next(value) else { continue }
                    let level = self.addLevel()
                    self.levels[self.levels.count - 1].subscribe = Errand { self.follow(child, as: level, next: next) }
                    self.descend()
                }
                // A failure waits behind the values that are next in line, and behind those that were only read early.
                let overtakes = self.levels.last?.lane !== lane && lane.source.kind == .hasty
                if let completion = lane.takeCompletion(failsAtOnce: overtakes) {
                    if let index = self.levels.lastIndex(where: { $0.lane === lane }) { self.levels.remove(at: index) }
                    if completion.error != nil || self.levels.isEmpty { self.end(completion) } else { self.descend() }
                }
                return self.levels.last?.lane === lane && self.appetite > 0 ? 1 : 0
            }
        }
    }

    /// Has the innermost level subscribed to or taken from, if a value is wanted. Call it inside a turn.
    @usableFromInline func descend() {
        guard demand.count > 0, let lane = levels.last?.lane else { return }
        afterTurn(request: .max(1), from: levels[levels.count - 1].subscribe.take() ?? lane)
    }

    @usableFromInline override func didRequest(_ added: Subscribers.Demand) {
        hasNewDemand.store(true, ordering: .releasing)
        resume()
    }

    @usableFromInline override func refill() { if hasNewDemand.exchange(false, ordering: .acquiring) { descend() } }

    @usableFromInline override func discardState() { release(exchange(&levels, with: [])) }
}
