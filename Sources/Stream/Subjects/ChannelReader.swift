/// One subscriber of a channel. The gate guards the variables, unless they say otherwise.
@usableFromInline final class ChannelReader: Link, @unchecked Sendable {
    @usableFromInline let demand = AtomicDemand()
    private let gate = Gate()
    /// Delivers what the channel has. It holds the channel and the subscriber.
    @exclusivity(unchecked) private var serve: Callback<ChannelReader>?
    @exclusivity(unchecked) private var lend: Producer<Job?>?
    private let brake = SetOnce<Brake>()
    /// For a monitor, which cannot take a turn.
    private weak let channel: (any Inspectable)?
    @usableFromInline @exclusivity(unchecked) var wasRefused = false
    /// Whether it is among the readers that wait for a value. The channel's lock guards it.
    @usableFromInline @exclusivity(unchecked) var isWaiting = false

    @usableFromInline init(
        of channel: any Inspectable, serve: @escaping (ChannelReader) -> Void, lend: @escaping () -> Job?
    ) {
        self.lend = Producer(lend)
        self.channel = channel
        self.serve = Callback(serve)
    }

    @usableFromInline override var isOver: Bool { demand.isClosed }
    @usableFromInline override var sources: [any Inspectable] { channel.map { [$0] } ?? [] }
    @usableFromInline override var sourceKind: SourceKind { .channel }
    @usableFromInline override var status: Status {
        Status("a reader of a channel", demand.count > 0 ? brake.value?.cause : nil, brake: brake.value)
    }
    @usableFromInline var isPaused: Bool { demand.count > 0 && brake.value?.isOn == true }
    @usableFromInline override var takesBack: Bool { true }

    @usableFromInline override func request(_ added: Subscribers.Demand) {
        demand.add(added)
        run()
    }

    @usableFromInline override func cancel() {
        demand.close()
        run()
    }

    @usableFromInline override func heed(_ backlog: Backlog) {
        brake.set(Brake(on: backlog, for: .source(tolerance: 1)) { self.run() })
        if isOver { brake.value?.detach() }
    }

    @usableFromInline override func borrow() -> Job? { gate.isHeldByCurrentThread ? lend?.body() : nil }

    @usableFromInline override func giveBack() {
        guard gate.isHeldByCurrentThread else { return }
        wasRefused = true
        demand.close()
    }

    /// Delivers what the channel has for it, here or on the thread that is doing so already.
    @usableFromInline func run() {
        gate.drain {
            serve?.body(self)
            guard demand.isClosed else { return }
            release((serve.take(), lend.take()))
            brake.value?.detach()
        }
    }
}
