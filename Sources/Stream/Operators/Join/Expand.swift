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
            expander.follow(self, through: expander.addLevel().inlet, next: next)
        })
    }
}

/// The publishers that one `expand` is inside of. Only the innermost is asked for a value. The gate guards them.
@usableFromInline final class Expander<Output, Failure: Error>: Outlet<Output, Failure>, @unchecked Sendable {
    /// `subscribe` is there until the first request.
    @usableFromInline typealias Level = (inlet: Inlet, subscribe: Errand?)

    @usableFromInline @exclusivity(unchecked) var levels: [Level]

    @inlinable init(receiver: Receiver<Output, Failure>) {
        levels = []
        super.init(receiver: receiver, honoursMark: false)
    }

    @inlinable func addLevel(subscribingWith subscribe: ((Inlet) -> Void)? = nil) -> Level {
        let inlet = addInlet(.end)
        let level = (inlet, subscribe.map { subscribe in Errand { subscribe(inlet) } })
        levels.append(level)
        return level
    }

    @inlinable func follow<P: Publisher<Output, Failure>>(
        _ source: some Publisher<Output, Failure>, through inlet: Inlet, next: @escaping (Output) -> P?
    ) {
        connect(Queued(source, readAhead: 0, failureWaitsItsTurn: true), through: inlet) { value in
            self.withTurn {
                self.emit(value)
                if !self.isClosed, let child = next(value) {
                    _ = self.addLevel { self.follow(child, through: $0, next: next) }
                }
                inlet.noteArrival()
                self.needsDrain = true
            }
            return .none
        } onCompletion: { completion in
            self.withTurn {
                if let index = self.levels.lastIndex(where: { $0.inlet === inlet }) { self.levels.remove(at: index) }
                if completion.error != nil || self.levels.isEmpty { self.end(completion) }
                self.needsDrain = true
            }
        }
    }

    @usableFromInline override func didRequest(_ added: Subscribers.Demand) { resume() }

    @usableFromInline override func refill() {
        guard surplus < 0, let inlet = levels.last?.inlet, order(upTo: 1, from: inlet, inBulk: false) else { return }
        if let subscribe = levels[levels.count - 1].subscribe.take() { afterTurn(run: subscribe) }
    }

    @usableFromInline override func discardState() { release(exchange(&levels, with: [])) }
}
