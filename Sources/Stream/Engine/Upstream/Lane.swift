/// The queue in front of a step that starts work. It loses nothing of a source that cannot wait, and takes from a
/// channel, feed, file or async sequence only what the step can start.
///
/// The step is a closure that runs whenever a value or the completion comes, the subscriber requests, or the lane is
/// woken. It takes what it can start, and returns how many more it could. Its calls never overlap. The lane's own gate
/// guards it, so that a sender does not wait for a subscriber that another thread is serving.
@usableFromInline final class Lane<Value, Failure: Error>: Junction, @unchecked Sendable {
    @usableFromInline let inlet: Inlet
    @usableFromInline @exclusivity(unchecked) var owner: Junction?
    /// How many values it takes ahead of the step, where that is no work.
    @usableFromInline let readAhead: Int
    @usableFromInline let queuedCount: Tally
    @usableFromInline @exclusivity(unchecked) var queue: ShortQueue<Value>
    @usableFromInline @exclusivity(unchecked) var completion: Subscribers.Completion<Failure>?
    @usableFromInline @exclusivity(unchecked) var source: SourceSurvey
    @usableFromInline @exclusivity(unchecked) var step: LaneStep?

    /// Opens `owner`, and ends with it.
    @inlinable init(feeding owner: Junction, readAhead: Int = Subscribers.Demand.window) {
        inlet = Inlet(.end)
        self.owner = owner
        self.readAhead = readAhead
        queuedCount = Tally()
        (queue, source) = (ShortQueue(), SourceSurvey())
        super.init(owner.name) { _, _ in }
        add(inlet)
        inlet.send(QueueMark(reserve: readAhead))
        owner.add(self)
        owner.open()
    }

    /// Subscribes to `upstream`, for an owner that has no other lane.
    @inlinable @inline(__always) func run(_ upstream: some Publisher<Value, Failure>, step: @escaping () -> Int) {
        withTurn { owner }?.onRequest { owner, _ in owner.wake(self) }
        connect(upstream, step: step)
    }

    @inlinable @inline(__always) func connect(_ upstream: some Publisher<Value, Failure>, step: @escaping () -> Int) {
        update { self.step = LaneStep(step) }
        connect(upstream, through: inlet) {
            self.accept($0)
        } onCompletion: { completion in
            self.update { self.completion = completion }
        }
    }

    // MARK: For the step

    @inlinable var hasValue: Bool { queuedCount.value > 0 }

    @inlinable @inline(__always) func take() -> Value? {
        guard let value = queue.popFirst() else { return nil }
        queuedCount.add(-1)
        inlet.noteUse()
        return value
    }

    /// The completion, once it is next, which ends the lane. With `failsAtOnce`, a failure discards the queue.
    @inlinable func takeCompletion(failsAtOnce: Bool = false) -> Subscribers.Completion<Failure>? {
        guard let completion, !hasValue || failsAtOnce && completion.error != nil else { return nil }
        cancel()
        return self.completion.take()
    }

    // MARK: Turns

    @inlinable @inline(__always) func accept(_ value: Value) -> Subscribers.Demand {
        let ownsGate = gate.enter()
        defer { endTurn(ownsGate: ownsGate) }
        queue.append(value)
        queuedCount.add(1)
        source.noteValue(from: inlet)
        guard ownsGate else {
            needsDrain = true
            return .none
        }
        let appetite = runStep()
        guard hasValue, owner?.isClosed != false || isClosed else {
            return inlet.topUp(to: appetite.plus(readAhead), tolerating: min(appetite, Subscribers.Demand.window) >> 1)
        }
        inlet.giveBack()
        needsDrain = true
        return .none
    }

    @inlinable @inline(__always) func runStep() -> Int { max(0, step.runInPlace()) }

    @usableFromInline override var status: Status { Status(holding: queuedCount.value) }

    @usableFromInline override func mark(_ mark: QueueMark) {}

    @usableFromInline override func didRequest(_ added: Subscribers.Demand) { resume() }

    @usableFromInline override func refill() { if step != nil { keep(runStep().plus(readAhead), from: inlet) } }

    @usableFromInline override func discardState() {
        queuedCount.add(-queue.count)
        release((owner.take(), step.take(), queue.takeAll()))
    }
}
