// Workloads whose `n` is a number of subscribers: no send, request or cancel should visit them all.
import Stream

/// A subscriber that asks only when it is told to.
private final class Worker: Subscriber {
    private let total: Total
    private(set) var subscription: (any Subscription)?

    init(of publisher: some Publisher<Int, Never>, adding total: Total) {
        self.total = total
        publisher.subscribe(self)
    }

    func receive(subscription: any Subscription) { self.subscription = subscription }

    func receive(_ input: Int) -> Subscribers.Demand {
        total.value &+= input
        return .none
    }

    func receive(completion: Subscribers.Completion<Never>) {}
}

/// At each send, all workers but one are busy.
@inline(never) func channelWorkers(_ n: Int, _ total: Total) -> Int {
    blocking {
        let channel = ChannelPublisher<Int, Never>(bufferSize: 1)
        let workers = (0..<n).map { _ in Worker(of: channel, adding: total) }
        for worker in workers.reversed() {
            worker.subscription?.request(.max(1))
            try? await channel.send(1)
        }
        for worker in workers { worker.subscription?.cancel() }
        return n
    }
}

@inline(never) func channelComers(_ n: Int, _ total: Total) -> Int {
    blocking {
        let channel = ChannelPublisher<Int, Never>(bufferSize: 1)
        for token in (0..<n).map({ _ in channel.sink { _ in } }) { token.cancel() }
        let token = channel.sink { total.value &+= $0 }
        for _ in 0..<n { try? await channel.send(1) }
        token.cancel()
        return n
    }
}

@inline(never) func groupComers(_ n: Int, _ total: Total) -> Int {
    let source = Ints()
    var tokens: [AnyCancellable] = []
    let token = source.grouped { _ in 0 }.sink { group in
        tokens = (0...n).map { _ in group.sink { total.value &+= $0 } }
    }
    source.send(0)
    for token in tokens.dropLast() { token.cancel() }
    for _ in 0..<n { source.send(1) }
    token.cancel()
    return n
}

@inline(never) func broadcastSubscribers(_ n: Int, _ total: Total) -> Int {
    let shared = (1...).publisher.broadcast(subscribers: n)
    let workers = (0..<n).map { _ in Worker(of: shared, adding: total) }
    for worker in workers { worker.subscription?.request(.max(1)) }
    for worker in workers { worker.subscription?.cancel() }
    return n
}

@inline(never) func reportedSubscriptions(_ n: Int, _ total: Total) -> Int {
    let (source, monitor) = (Ints(), PipelineMonitor())
    let shared = source.broadcast(subscribers: n).zip(Ints()).monitor("point", in: monitor)
    let tokens = (0..<n).map { _ in shared.sink { _ in } }
    source.send(1)
    total.value = monitor.report().contains("zip ×\(n)") ? n : 0
    for token in tokens { token.cancel() }
    return n
}

/// Each group takes ten values of a burst, and leaves the rest to the next.
@inline(never) func groupBacklog(_ n: Int, _ total: Total) -> Int {
    let source = Ints()
    let worker = Worker(of: source.grouped { _ in 0 }.flatMap { $0.prefix(10) }, adding: total)
    for _ in 0..<n { source.send(1) }
    for _ in 0..<n { worker.subscription?.request(.max(1)) }
    worker.subscription?.cancel()
    return n
}
