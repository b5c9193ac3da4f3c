import Synchronization

/// The running sources of a step that finishes when all have, plus one while more may be added.
@usableFromInline struct SourceCount: ~Copyable, Sendable {
    @usableFromInline let unfinished = Atomic(1)

    @inlinable init() {}

    /// Ask while more may still be added.
    @inlinable var count: Int { unfinished.load(ordering: .acquiring) - 1 }

    @inlinable func start() { unfinished.wrappingAdd(1, ordering: .relaxed) }

    /// Returns whether the stream ends with it. A source that fails stays counted, so that no other can be the last.
    @inlinable func end(with completion: Subscribers.Completion<some Error>) -> Bool {
        completion.error != nil || unfinished.wrappingSubtract(1, ordering: .acquiringAndReleasing).newValue == 0
    }
}

/// Interleaves any number of sources.
///
/// A source is asked for everything if the subscriber asks for everything. Otherwise it is asked for one value at a time.
/// If that value comes before the subscriber has asked for it, the source is owed a request, which is its *debt*. Debts are
/// paid in order, as the subscriber catches up. The gate guards the variables.
@_fixed_layout @usableFromInline
final class Merger<Output, Failure: Error>: Outlet<Output, Failure>, @unchecked Sendable {
    /// What one source is owed for its values, up to the one at `position` among all.
    @usableFromInline typealias Debt = (inlet: Inlet, count: Int, position: Int)

    /// What brings the sources, if their number is limited: a lane, or an inlet that is owed a request for each that ends.
    ///
    /// It is set before the first source comes.
    @usableFromInline @exclusivity(unchecked) var supplier: Link?
    @usableFromInline @exclusivity(unchecked) var supplierKind = SourceSurvey()
    /// How many sources may run at once. It is set before the merger opens.
    @usableFromInline @exclusivity(unchecked) var limit = Int.max
    /// With a limit it counts the running sources, and otherwise the waiting results or sequences.
    ///
    /// It is set with `supplier`.
    @usableFromInline @exclusivity(unchecked) var backlog: Backlog?
    @usableFromInline let running = SourceCount()
    @usableFromInline let hasFreedSources = Atomic(false)
    /// It grows with each value that comes under limited demand.
    @usableFromInline @exclusivity(unchecked) var position = 0
    /// Each source has at most one.
    @usableFromInline @exclusivity(unchecked) var debts: RingBuffer<Debt>?
    /// The sequences that a sink would have had whole by now, one after another.
    @usableFromInline @exclusivity(unchecked) var line: RingBuffer<Inlet>?
    /// How often the first in line has been looked at.
    @usableFromInline @exclusivity(unchecked) var lookCount = 0
    /// Whether a failure waits for the end of the line.
    @usableFromInline @exclusivity(unchecked) var isFailing = false

    @inlinable init(_ name: StaticString, receiver: Receiver<Output, Failure>) {
        super.init(name, receiver: receiver)
    }

    /// Merges the sources that `addSources` adds.
    @inlinable @inline(__always)
    static func run<S: Subscriber<Output, Failure>>(_ subscriber: S, addSources: (Merger) -> Void) {
        let merger = Merger("merge", receiver: .wrapping(subscriber))
        merger.open()
        addSources(merger)
        merger.sourceEnded(.finished)
    }

    /// Opens the merger, and returns the inlet of the upstream that brings its sources.
    @usableFromInline func openForOuterSource() -> Inlet {
        open()
        // With no limit on either side, no result ever waits.
        let own =
            limit == .max && demand.isUnlimited
            ? nil : limit == .max ? Backlog(name, .results) : Backlog(name, .inner, allowance: limit)
        let inlet = addInlet(.end, behind: own)
        guard let own else { return inlet }
        add(own)
        update { (backlog, supplier) = (own, limit == .max ? nil : inlet) }
        return inlet
    }

    @usableFromInline override var cause: String? {
        guard running.count >= limit else { return super.cause }
        return super.cause
            ?? (limit == 1 ? "waits for its inner publisher to finish" : "all \(limit) of its slots are busy")
    }

    /// Whether so few results wait for demand that another source may start.
    @inlinable var isInStep: Bool { demand.balance >= -Subscribers.Demand.window }

    @inlinable @inline(__always) func merge<Source: Publisher<Output, Failure>>(_ source: Source) {
        guard let mustWait = hasSlowConsumer ? mustWaitInLine() : false else { return }
        // A known value would be asked for at once, so it needs no subscription.
        if !mustWait, let outcome = source._outcome {
            if case .success(let value?) = outcome {
                withTurn {
                    position &+= 1
                    if backlog != nil { needsDrain = true }
                    emit(value)
                }
            }
            if case .failure(let error) = outcome { return sourceFailed(error, through: nil) }
            if let supplier { replaceSource(from: supplier) }
            return
        }
        running.start()
        if limit != .max {
            backlog?.add()
            backlog?.noteProgress()
        }
        let inlet = addInlet()
        MergerFeeder(self, inlet: inlet, mustWait: mustWait).connect(to: source)
        if mustWait || hasSlowConsumer && backlog != nil && limit > 1 { lineUp(inlet, hasBeenAsked: !mustWait) }
    }

    /// Call it once more than `merge`, when no further sources will come.
    @inlinable func sourceEnded(_ completion: Subscribers.Completion<Failure>, through inlet: Inlet? = nil) {
        guard running.end(with: completion) else { return }
        if let error = completion.error { sourceFailed(error, through: inlet) } else { send(completion: .finished) }
    }

    @usableFromInline override func mark(_ mark: QueueMark) {
        var mark = mark
        // With one source at a time, each is the prefix of the next.
        if limit == 1, mark.keeper == .queue { mark.isPrefix = true }
        super.mark(mark)
    }

    @inlinable var readsAhead: Bool { mark?.isPrefix == true }

    var sourceInlets: [Inlet] { members.compactMap { $0 as? Inlet }.filter(\.passesMark) }

    // MARK: Paying the sources

    /// Notes a value, inside its turn and before it is emitted. Returns the demand to give back at once.
    @usableFromInline func noteValue(from inlet: Inlet) -> Subscribers.Demand {
        let isDue = isDue(0)
        position += 1
        if inlet.credit == 0, isDue, backlog == nil { return .max(1) }
        needsDrain = true
        if inlet.credit == 0, isDue { return .max(1) }
        inlet.noteUse()
        if inlet.credit == -1 { remember((inlet, 1, position)) }
        return .none
    }

    /// Asks the supplier for one source in place of one that has finished.
    @usableFromInline func replaceSource(from supplier: Link) {
        guard type(of: supplier) == Inlet.self else { return wake(supplier) }
        let inlet = own(supplier, as: Inlet.self)
        let isDue =
            demand.isUnlimited
            || withTurn {
                supplierKind.noteValue(from: inlet)
                if hasRoom { return true }
                inlet.noteUse()
                return false
            }
        if isDue { inlet.request(.max(1)) }
    }

    @usableFromInline override func didRequest(_ added: Subscribers.Demand) {
        // There are no sources until it is open.
        guard isOpen else { return }
        if demand.isUnlimited, !hasFreedSources.exchange(true, ordering: .relaxed) {
            for inlet in sourceInlets { request(.unlimited, from: inlet) }
        }
        callRequestHandler(with: added)
        wake()
    }

    @usableFromInline override func refill() {
        while let debt = debts?.first, isDue(position - debt.position + 1) {
            _ = debts?.popFirst()
            keep(debt.inlet.credit + debt.count, from: debt.inlet)
            if debt.inlet.credit < 0 { remember((debt.inlet, -debt.inlet.credit, position)) }
        }
        if line != nil { advanceLine() }
        if let inlet = supplier as? Inlet, inlet.credit < 0, hasRoom { keep(0, from: inlet) }
        guard limit == .max, let backlog else { return }
        backlog.noteProgress()
        // The sources that are there are paid first, or each request would start another.
        let least = max(line?.count ?? 0, requests.isEmpty ? 0 : min(1, backlog.size))
        let change = max(least, 1 - demand.balance) - backlog.size
        backlog.add(change)
        // With the gate free, since this count moves only between turns.
        if change < 0, backlog.size == 0 { requests.add(nil, for: backlog) }
    }

    /// Whether the subscriber has asked for the value that is `age` places before the next one.
    ///
    /// One that queues must have started it, since the source may take the payment for a sign that it can.
    private func isDue(_ age: Int) -> Bool { demand.balance > (isMarked && receivedMark.keeper != .loop ? 1 : 0) - age }

    @inlinable var hasRoom: Bool { demand.count > 0 || isInStep && supplierKind.kind < .work }

    private func remember(_ debt: Debt) {
        guard !debt.inlet.isClosed else { return }
        var debts = self.debts.take() ?? RingBuffer()
        debts.append(debt) { $0.inlet.isClosed }
        self.debts = debts
    }
}

@_eagerMove @usableFromInline struct MergerFeeder<Input, Failure: Error>: Feeder {
    @usableFromInline let merger: Merger<Input, Failure>
    @usableFromInline let inlet: Inlet
    @usableFromInline let mustWait: Bool

    @inlinable init(_ merger: Merger<Input, Failure>, inlet: Inlet, mustWait: Bool) {
        self.merger = merger
        self.inlet = inlet
        self.mustWait = mustWait
    }

    @inlinable var station: Station { merger }
    @inlinable var firstDemand: Subscribers.Demand {
        merger.demand.isUnlimited ? .unlimited : mustWait ? .none : .max(1)
    }

    @inlinable func accept(_ input: Input) -> Subscribers.Demand {
        let ownsGate = merger.gate.enter()
        let renewal = merger.demand.isUnlimited ? .none : merger.noteValue(from: inlet)
        merger.emit(input)
        merger.endTurn(ownsGate: ownsGate)
        return renewal
    }

    @inlinable func accept(completion: Subscribers.Completion<Failure>) {
        merger.sourceEnded(completion, through: inlet)
        guard completion.error == nil, let supplier = merger.supplier else { return }
        merger.backlog?.remove()
        merger.replaceSource(from: supplier)
    }
}
