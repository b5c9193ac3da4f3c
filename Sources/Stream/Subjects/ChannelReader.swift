/// One subscriber of a channel. The gate guards the variables, unless they say otherwise.
@usableFromInline final class ChannelReader<Output: Sendable, Failure: Error>: Link, @unchecked Sendable {
    private let demand = AtomicDemand()
    private let gate = Gate()
    private var parties: (channel: ChannelPublisher<Output, Failure>, downstream: Receiver<Output, Failure>)?
    /// For a monitor, which cannot take a turn.
    private weak let channel: ChannelPublisher<Output, Failure>?
    private var wasRefused = false
    /// Whether it is among the readers that wait for a value. The channel's lock guards it.
    var isWaiting = false

    init(of channel: ChannelPublisher<Output, Failure>, for downstream: Receiver<Output, Failure>) {
        parties = (channel, downstream)
        self.channel = channel
    }

    @usableFromInline override var isOver: Bool { demand.isClosed }
    @usableFromInline override var sources: [any Inspectable] { channel.map { [$0] } ?? [] }
    @usableFromInline override var takingIsWork: Bool { true }
    @usableFromInline override var takesBack: Bool { true }

    @usableFromInline override func request(_ added: Subscribers.Demand) {
        demand.add(added)
        run()
    }

    @usableFromInline override func mark(_ mark: QueueMark) { demand.spend(mark.reserve) }

    @usableFromInline override func cancel() {
        demand.close()
        run()
    }

    @usableFromInline override func giveBack() {
        guard gate.isHeldByCurrentThread else { return }
        wasRefused = true
        demand.close()
    }

    /// Delivers what the channel has for it, here or on the thread that is doing so already.
    func run() {
        gate.drain {
            guard let (channel, downstream) = parties else { return }
            while let value = channel.take(for: self, with: demand) {
                demand.add(downstream.receive(value))
                channel.endDelivery(refusing: wasRefused ? .some(value) : nil)
            }
            if let completion = channel.dueCompletion, demand.close() { downstream.receive(completion: completion) }
            if demand.isClosed { parties = nil }
        }
    }
}
