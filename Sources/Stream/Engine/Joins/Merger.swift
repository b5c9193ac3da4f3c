import Synchronization

/// An outlet that finishes when all its sources have, and fails when any does.
@usableFromInline class JoinOutlet<Output, Failure: Error>: Outlet<Output, Failure>, @unchecked Sendable {
    /// The running sources, plus one while more may be added.
    @usableFromInline let unfinished: Atomic<Int>

    @inlinable init(receiver: Receiver<Output, Failure>) {
        unfinished = Atomic(1)
        super.init(receiver: receiver)
    }

    /// Call it while more sources may still be added.
    @inlinable final var hasRunningSource: Bool { unfinished.load(ordering: .acquiring) > 1 }

    @inlinable final func sourceStarted() { unfinished.wrappingAdd(1, ordering: .relaxed) }

    /// Call it once more than `sourceStarted`, when no further sources will come.
    @inlinable final func sourceEnded(_ completion: Subscribers.Completion<Failure>) {
        // A source that fails stays counted, so that no other can be the last.
        if completion.error != nil || unfinished.wrappingSubtract(1, ordering: .acquiringAndReleasing).newValue == 0 {
            send(completion: completion)
        }
    }
}

/// Interleaves any number of sources.
///
/// A source is asked for everything if the subscriber asks for everything, and otherwise for one value at a time, so at
/// most one value per source waits for demand.
@usableFromInline final class Merger<Output, Failure: Error>: JoinOutlet<Output, Failure>, @unchecked Sendable {
    /// Asked for one more value whenever a source finishes.
    @usableFromInline let supplier: Inlet?
    @usableFromInline let hasFreedSources: Atomic<Bool>

    @inlinable init(receiver: Receiver<Output, Failure>, supplier: Inlet? = nil) {
        self.supplier = supplier
        hasFreedSources = Atomic(false)
        super.init(receiver: receiver)
    }

    /// Merges the sources that `addSources` adds.
    @inlinable @inline(__always)
    static func run<S: Subscriber<Output, Failure>>(_ subscriber: S, addSources: (Merger) -> Void) {
        let merger = Merger(receiver: .wrapping(subscriber))
        merger.open()
        addSources(merger)
        merger.sourceEnded(.finished)
    }

    @usableFromInline override func didRequest(_ added: Subscribers.Demand) {
        guard demand.isUnlimited, !hasFreedSources.exchange(true, ordering: .relaxed) else { return }
        for case let inlet as Inlet in members where inlet !== supplier { request(.unlimited, from: inlet) }
    }

    @inlinable @inline(__always) func merge<Source: Publisher<Output, Failure>>(_ source: Source) {
        sourceStarted()
        MergerFeeder(self, inlet: addInlet()).connect(to: source)
    }
}

@usableFromInline struct MergerFeeder<Input, Failure: Error>: Feeder {
    @usableFromInline let merger: Merger<Input, Failure>
    @usableFromInline let inlet: Inlet

    @inlinable init(_ merger: Merger<Input, Failure>, inlet: Inlet) {
        self.merger = merger
        self.inlet = inlet
    }

    @inlinable var junction: Junction { merger }
    @inlinable var firstDemand: Subscribers.Demand { merger.demand.isUnlimited ? .unlimited : .max(1) }

    @inlinable func accept(_ input: Input) -> Subscribers.Demand {
        let renewal = merger.send(input, from: inlet)
        return merger.demand.isUnlimited ? .none : renewal
    }

    @inlinable func accept(completion: Subscribers.Completion<Failure>) {
        merger.sourceEnded(completion)
        if completion.error == nil, let supplier = merger.supplier { merger.requestOneInStep(from: supplier) }
    }
}
