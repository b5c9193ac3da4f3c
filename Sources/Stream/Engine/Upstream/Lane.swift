/// The queue in front of a step that starts work. It loses nothing of a source that cannot wait, and asks any other only
/// for what the step can start.
///
/// The step is a closure that runs whenever a value or the completion comes, the subscriber requests, or the lane is
/// woken. It takes what it can start, and returns how many more it could. Its calls never overlap. The lane's own gate
/// guards it, so that a sender does not wait for a subscriber that another thread is serving.
@_fixed_layout @usableFromInline final class Lane<Value, Failure: Error>: Station, @unchecked Sendable {
    @usableFromInline let inlet: Inlet
    @usableFromInline let queuedCount = Tally()
    /// Counts the queue, and the values that the step is working on.
    @usableFromInline let backlog: Backlog
    @usableFromInline @exclusivity(unchecked) var takenCount = 0
    @usableFromInline @exclusivity(unchecked) var owner: Junction?
    @usableFromInline @exclusivity(unchecked) var queue = ShortQueue<Value>()
    @usableFromInline @exclusivity(unchecked) var completion: Subscribers.Completion<Failure>?
    @usableFromInline @exclusivity(unchecked) var step: Producer<Int>?

    /// Opens `owner`, and ends with it. `inHand` is how many values the step may be working on.
    @inlinable init(feeding owner: Junction, inHand: Int = 1) {
        backlog = Backlog(owner.name, .work, allowance: inHand)
        inlet = Inlet(.end, behind: backlog)
        self.owner = owner
        super.init(owner.name)
        add(inlet)
        add(backlog)
        inlet.send(QueueMark())
        owner.add(self)
        owner.open()
    }

    /// Subscribes to `upstream`, for an owner that has no other lane.
    @inlinable @inline(__always) func run(_ upstream: some Publisher<Value, Failure>, step: @escaping () -> Int) {
        withTurn { owner }?.onRequest { owner, _ in owner.wake(self) }
        connect(upstream, step: step)
    }

    @inlinable @inline(__always) func connect(_ upstream: some Publisher<Value, Failure>, step: @escaping () -> Int) {
        update { self.step = Producer(step) }
        connect(upstream, through: inlet) {
            self.accept($0)
        } onCompletion: { completion in
            self.update { self.completion = completion }
        }
    }

    // MARK: For the step

    @inlinable var hasValue: Bool { !queue.isEmpty }

    @inlinable @inline(__always) func take() -> Value? {
        if hasValue { takenCount &+= 1 }
        return takeToWorkOn()
    }

    /// Takes a value that stays in the backlog, until the step removes it there.
    @inlinable @inline(__always) func takeToWorkOn() -> Value? {
        guard let value = queue.popFirst() else { return nil }
        queuedCount.add(-1)
        backlog.noteProgress()
        inlet.noteUse()
        return value
    }

    /// The completion, once it is next.
    @inlinable func takeCompletion() -> Subscribers.Completion<Failure>? { hasValue ? nil : completion.take() }

    // MARK: Turns

    @inlinable @inline(__always) func accept(_ value: Value) -> Subscribers.Demand {
        let ownsGate = gate.enter()
        defer { endTurn(ownsGate: ownsGate) }
        queue.append(value)
        queuedCount.add(1)
        backlog.add()
        if ownsGate {
            let room = runStep()
            guard hasValue, owner?.isClosed != false || isOver else {
                return inlet.topUp(to: room, tolerating: min(room, Subscribers.Demand.window) >> 1)
            }
            inlet.giveBack()
        }
        needsDrain = true
        return .none
    }

    @inlinable @inline(__always) func runStep() -> Int {
        let room = step?.body() ?? 0
        // Only now, so that a value which has been started never looks worked off.
        if takenCount > 0 { backlog.remove(exchange(&takenCount, with: 0)) }
        return max(0, room)
    }

    @usableFromInline override var sourceKind: SourceKind { max(.paced, super.sourceKind) }
    @usableFromInline override var status: Status { Status(holding: queuedCount.value) }

    /// A cancel from inside the step lets go of the queue at once, since a group in it keeps its source subscribed to.
    @usableFromInline override func cancel() {
        super.cancel()
        guard gate.isHeldByCurrentThread, !inlet.takesBack else { return }
        queuedCount.add(-queue.count)
        release(queue.takeAll())
    }

    @usableFromInline override func refill() { if step != nil { keep(runStep(), from: inlet) } }

    @usableFromInline override func discardState() {
        queuedCount.add(-queue.count)
        release((owner.take(), step.take(), queue.takeAll()))
    }
}
