import Synchronization

/// How far one step has fallen behind, for the sources that can wait. It leaves demand alone.
///
/// A step sends its backlog upstream once, along the links. A step that has one of its own puts that in front, so a
/// source holds the head of a chain that ends at its last consumer. The lock guards the variables.
@usableFromInline class Backlog: Link, @unchecked Sendable {
    @usableFromInline enum Kind {
        /// Values on their way to a queue, an actor or a time. They go out whatever the sources do.
        case scheduled
        /// What a loop or a lane has not worked off. Demand limits that, unless the source is shared.
        case work
        /// The running inner publishers of a limited `flatMap`. They count as work, except that they may never end.
        case inner
        /// The results of an unlimited `flatMap` that wait for demand.
        case results
        /// A join. The steps before it may be waiting for its other sources. It counts one until it has subscribed to
        /// them all, since a source that is not paused meanwhile may be read whole first.
        case join
    }

    /// Who asks, which decides what is too far behind.
    enum Concern {
        /// A source that lets so many values be on their way.
        case source(tolerance: Int)
        /// The same, behind `depth` subjects whose newest subscriber came at `lastArrival`.
        case shared(tolerance: Int, lastArrival: Int, depth: Int)
        /// Whether any value is still in motion before `end`. A failure does not wait for what it would cancel anyway.
        case rest(end: Backlog?, isForFailure: Bool = false)
    }

    /// How far a loop or a lane may fall behind a shared source. Its work may need a value that comes soon after.
    static let sharedLimit = 256
    /// A clock that ticks whenever a subject with a backlog gains a subscriber.
    static let arrivals = Atomic(0)

    let name: StaticString
    let lock = Lock()
    private let kind: Kind
    /// How many values the step holds or works on without being behind.
    private let allowance: Int
    @usableFromInline let count = Atomic(0)
    /// The value of `arrivals` when it last made progress.
    private let lastProgress = Atomic(arrivals.load(ordering: .relaxed))
    private let hasBrakes = Atomic(false)
    private let isClosed = Atomic(false)
    private let downstream = SetOnce<Backlog>()
    private var brakes: [Brake] = []

    @usableFromInline init(_ name: StaticString, _ kind: Kind, allowance: Int = 0) {
        (self.name, self.kind, self.allowance) = (name, kind, min(allowance, .max / 2))
    }

    var next: Backlog? { downstream.value }
    final var leadsToJoin: Bool { sequence(first: self) { $0.next }.contains { $0.kind == .join && !$0.isOver } }
    @usableFromInline override final var isOver: Bool { isClosed.load(ordering: .sequentiallyConsistent) }
    @usableFromInline final var size: Int { count.load(ordering: .sequentiallyConsistent) }

    @usableFromInline override final var status: Status {
        guard kind == .scheduled, size > 0 else { return Status() }
        return Status(holding: size, allowance == 0 ? "waits for its scheduler" : nil)
    }

    @inlinable final func add(_ added: Int = 1) { count.wrappingAdd(added, ordering: .sequentiallyConsistent) }

    /// Says that the step has started on a value.
    @usableFromInline final func noteProgress() {
        lastProgress.store(Self.arrivals.load(ordering: .relaxed), ordering: .relaxed)
    }

    /// Not under a lock, since a source may go on before this returns.
    @usableFromInline final func remove(_ removed: Int = 1) {
        let left = count.wrappingSubtract(removed, ordering: .sequentiallyConsistent).newValue
        if left <= allowance, hasBrakes.load(ordering: .sequentiallyConsistent) { wake() }
    }

    /// Puts this in front of `backlog`.
    @usableFromInline override final func heed(_ backlog: Backlog) { downstream.set(backlog) }

    /// Has the sources that it holds back look again.
    @usableFromInline override func wake() {
        let released = lock.withLock {
            hasBrakes.store(false, ordering: .relaxed)
            return exchange(&brakes, with: [])
        }
        for brake in released { brake.release() }
    }

    @usableFromInline override final func cancel() {
        isClosed.store(true, ordering: .sequentiallyConsistent)
        if hasBrakes.load(ordering: .sequentiallyConsistent) { wake() }
    }

    final func hold(_ brake: Brake) {
        lock.withLock {
            brakes.append(brake)
            hasBrakes.store(true, ordering: .sequentiallyConsistent)
        }
    }

    /// The backlog in the chain that is too far behind, if any is.
    ///
    /// A scheduler catches up whatever the source does. Any other step is only a suspect, since it may be waiting for a
    /// join or for work further on, and that for more of the same source.
    func laggard(for concern: Concern) -> Backlog? {
        var suspect: Backlog?
        var rest: Backlog? = self
        while let backlog = rest {
            rest = backlog.next
            if case .rest(let end, _) = concern, backlog === end { break }
            if type(of: backlog) == SharedBacklog.self { return suspect ?? backlog.laggard(for: concern) }
            switch (backlog.kind, concern) {
            case _ where backlog.isOver: continue
            case (.join, .shared) where backlog.size > 0 && suspect != nil: return backlog
            case (.join, .shared), (.join, .rest): suspect = nil
            // Work that has not moved since a subscriber came may be waiting for what that one gets.
            case (_, .shared(_, let lastArrival, _)) where backlog.hasNotMoved(since: lastArrival):
                if backlog.size > 0 { suspect = nil }
            case _ where backlog.size < backlog.limit(for: concern): continue
            case (.scheduled, _): return backlog
            default: suspect = suspect ?? backlog
            }
        }
        return suspect
    }

    private func hasNotMoved(since arrival: Int) -> Bool {
        (kind == .work || kind == .inner) && lastProgress.load(ordering: .relaxed) < arrival
    }

    private func limit(for concern: Concern) -> Int {
        switch (kind, concern) {
        case (.scheduled, .source(let tolerance)), (.scheduled, .shared(let tolerance, _, _)): allowance + tolerance
        case (.scheduled, .rest), (.work, .rest), (.inner, .rest(_, isForFailure: false)), (.results, .source): 1
        case (_, .shared(_, let lastArrival, _)) where lastArrival < .max: allowance + Self.sharedLimit
        default: .max
        }
    }
}
