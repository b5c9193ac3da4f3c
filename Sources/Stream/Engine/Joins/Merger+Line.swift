// A sink gets all of a sequence inside one request, before anything that comes later. A loop or a lane asks for one value at
// a time, so the sequences stand in a line to give it the same events: a later one waits behind them, and so does a failure.
extension Merger {
    @inlinable var hasSlowConsumer: Bool { isMarked && !demand.isUnlimited }

    /// Whether a new source must wait for its first request. It is nil if a failure has come first.
    @usableFromInline func mustWaitInLine() -> Bool? { withTurn { isFailing ? nil : line?.isEmpty == false } }

    /// Puts a new source in the line, if it is a sequence that has more to give.
    @usableFromInline func lineUp(_ inlet: Inlet, hasBeenAsked: Bool) {
        guard !inlet.isClosed else { return }
        let isSequence = inlet.isSequence
        update {
            let isFirst = line?.isEmpty != false
            let mayHaveMore = !hasBeenAsked || inlet.credit < 0 || hasRequestsToMake
            if !hasBeenAsked, isFirst || !isSequence { afterTurn(inlet, request: .max(1)) }
            guard isSequence, mayHaveMore else { return }
            if line == nil { line = RingBuffer() }
            line?.append(inlet)
        }
    }

    /// The first keeps its place for as long as it answers each request at once. Call it from `refill`.
    func advanceLine() {
        while !hasRequestsToMake, let first = line?.first, isInAHurry || !keepsItsPlace(first) {
            _ = line?.popFirst()
            lookCount = 0
            if let next = line?.first { start(next) }
        }
        if isFailing, line?.isEmpty == true { end(with: nil, isPatient: false) }
    }

    private func keepsItsPlace(_ inlet: Inlet) -> Bool {
        lookCount += 1
        // It may have gone on to another kind of source. Finding out visits every step, so that is done ever more seldom.
        return !inlet.isClosed && inlet.credit < 0 && (lookCount.nonzeroBitCount > 1 || inlet.isSequence)
    }

    /// A failure cannot wait for a join to ask, so the sequences are read into its queue.
    private var isInAHurry: Bool { isFailing && feedsAJoin }

    /// The million is a limit for a sequence that is endless.
    private func start(_ inlet: Inlet) { requests.add(.max(isInAHurry ? 1_000_000 : 1), for: inlet) }

    @usableFromInline func sourceFailed(_ error: any Error, through failed: Inlet?) {
        guard hasSlowConsumer else { return fail(with: error, isPatient: false) }
        announce(error)
        // One that fails in answer to a request would have done so before a sink had reached the later ones.
        let earlier = isInsideItsRequest ? Array(sourceInlets.prefix { $0 !== failed }) : sourceInlets
        let sequences = earlier.filter { !$0.isClosed && $0.isSequence }
        guard let first = sequences.first else { return fail(with: error, isPatient: false) }
        let kept = Set(sequences.map(ObjectIdentifier.init))
        Cancellation.asOneStep {
            for case let inlet as Inlet in members where !kept.contains(ObjectIdentifier(inlet)) { inlet.cancel() }
            update {
                isFailing = true
                (line, debts) = (RingBuffer(), nil)
                for inlet in sequences {
                    line?.append(inlet)
                    // With its debt paid, one that has to wait for its next value gives itself away.
                    keep(0, from: inlet)
                }
                start(first)
            }
        }
    }
}
