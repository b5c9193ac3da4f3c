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
            if !hasBeenAsked, isFirst || !isSequence { afterTurn(inlet, request: .max(1)) }
            guard isSequence, !hasBeenAsked || inlet.credit < 0 else { return }
            if line == nil { line = RingBuffer() }
            line?.append(inlet)
        }
    }

    /// The first keeps its place for as long as it answers each request at once. Call it from `refill`.
    func advanceLine() {
        while !hasRequestsToMake, let first = line?.first, first.isClosed || first.credit >= 0 || !first.isSequence {
            _ = line?.popFirst()
            if let next = line?.first { requests.add(.max(1), for: next) }
        }
        if isFailing, line?.isEmpty == true { end(with: nil, isPatient: false) }
    }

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
                afterTurn(first, request: .max(1))
            }
        }
    }
}
