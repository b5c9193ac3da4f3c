import Synchronization

/// Interleaves any number of sources into one outlet.
///
/// A source is asked for everything if the subscriber asks for everything, and otherwise for one value at a time, so at
/// most one value per source waits for demand. The outlet's gate guards the state.
@usableFromInline final class Merger<Output, Failure: Error>: @unchecked Sendable {
    @usableFromInline let outlet: Outlet<Output, Failure>
    /// Asked for one more value whenever a source finishes.
    @usableFromInline @exclusivity(unchecked) var supplier: Inlet?
    /// The running sources, plus one while more may be added.
    @usableFromInline let unfinished: Atomic<Int> = Atomic(1)

    @inlinable init<S: Subscriber<Output, Failure>>(_ subscriber: S) {
        outlet = Outlet(subscriber)
    }

    /// Merges the sources that `addSources` adds.
    @inlinable static func run<S: Subscriber<Output, Failure>>(_ subscriber: S, addSources: (Merger) -> Void) {
        let merger: Merger = Merger(subscriber)
        merger.open()
        addSources(merger)
        merger.sourceEnded(.finished)
    }

    @inlinable func open(except supplier: Inlet? = nil) {
        outlet.open { [outlet] added in
            guard added == .unlimited else { return }
            for inlet in outlet.inlets.all where inlet !== supplier { outlet.request(.unlimited, from: inlet) }
        }
    }

    @inlinable func add<Source: Publisher<Output, Failure>>(_ source: Source) {
        let inlet: Inlet = outlet.inlets.add()
        guard !inlet.isClosed else { return }
        unfinished.wrappingAdd(1, ordering: .relaxed)
        source.subscribe(SourceSubscriber(merger: self, inlet: inlet))
    }

    /// Call it once more than `add`, when no further sources will come.
    @inlinable func sourceEnded(_ completion: Subscribers.Completion<Failure>) {
        let isLast: Bool = unfinished.wrappingSubtract(1, ordering: .acquiringAndReleasing).newValue == 0
        if isLast || completion.error != nil { outlet.send(completion: completion) }
    }

    @usableFromInline struct SourceSubscriber: Subscriber {
        @usableFromInline let merger: Merger
        @usableFromInline let inlet: Inlet
        /// Whether the source is asked for everything from the start.
        @usableFromInline let isUnlimited: Bool

        @inlinable init(merger: Merger, inlet: Inlet) {
            self.merger = merger
            self.inlet = inlet
            self.isUnlimited = merger.outlet.demand.count == .max
        }

        @inlinable var combineIdentifier: CombineIdentifier { inlet.combineIdentifier }

        @inlinable func receive(subscription: any Subscription) {
            let demand: Subscribers.Demand = isUnlimited ? .unlimited : .max(1)
            if merger.outlet.gate.isHeldByCurrentThread {
                if inlet.attach(subscription) { merger.outlet.request(demand, from: inlet) }
            } else {
                inlet.attach(subscription, requesting: demand)
            }
        }

        @inlinable func receive(_ input: Output) -> Subscribers.Demand {
            guard !inlet.isClosed else { return .none }
            let renewal: Subscribers.Demand = merger.outlet.send(input, from: inlet)
            return isUnlimited ? .none : renewal
        }

        @inlinable func receive(completion: Subscribers.Completion<Failure>) {
            guard inlet.finish() else { return }
            merger.outlet.inlets.remove(inlet)
            merger.sourceEnded(completion)
            if completion.error == nil, let supplier: Inlet = merger.supplier {
                merger.outlet.requestOneInStep(from: supplier)
            }
        }
    }
}
