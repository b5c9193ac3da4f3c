/// One connection to a shared source. Cancelling its inlet disconnects.
@_fixed_layout @usableFromInline final class SharedRun<Source>: @unchecked Sendable {
    @usableFromInline let source: Source
    @usableFromInline let inlet = Inlet()
    /// The connection's lock guards both.
    @usableFromInline @exclusivity(unchecked) var subscriberCount = 0
    @usableFromInline @exclusivity(unchecked) var isKept = false

    @inlinable init(_ source: Source) {
        self.source = source
    }
}

/// Keeps a source connected for as long as it has subscribers.
///
/// The closures are constant, and the lock guards the rest.
@_fixed_layout @usableFromInline final class SharedConnection<Source: Publisher>: @unchecked Sendable {
    @usableFromInline typealias Run = SharedRun<Source>

    @usableFromInline let makeSource: () -> Source
    @usableFromInline let connect: (SharedConnection, Run) -> Void
    @usableFromInline let outlivesCompletion: Bool
    @usableFromInline let lock = Lock()
    @usableFromInline @exclusivity(unchecked) var current: Run?

    /// `source` is called for each connection, under the lock. With `outlivesCompletion`, a source that has completed is
    /// kept for later subscribers and never connected again.
    @inlinable init(
        outlivesCompletion: Bool = false, source: @escaping () -> Source,
        connect: @escaping (SharedConnection, Run) -> Void
    ) {
        self.outlivesCompletion = outlivesCompletion
        self.makeSource = source
        self.connect = connect
    }

    @inlinable @inline(__always) func attach<S: Subscriber<Source.Output, Source.Failure>>(_ subscriber: S) {
        let (run, isFirst) = join()
        // Only the first of the two is reported.
        run.source.subscribe(
            ObservingStage(
                subscriber, onCompletion: { _ in self.leave(run, isComplete: true) },
                onCancel: { self.leave(run, isComplete: false) }))
        if isFirst, !run.inlet.isClosed { connect(self, run) }
    }

    /// Has the next subscriber start afresh, while those of `run` see it to its end.
    @inlinable func retire(_ run: Run) {
        lock.withLock { if current === run { current = nil } }
    }

    @inlinable func join() -> (run: Run, isFirst: Bool) {
        lock.withLock {
            let run = current ?? Run(makeSource())
            run.subscriberCount += 1
            return (run, exchange(&current, with: run) == nil)
        }
    }

    @inlinable func leave(_ run: Run, isComplete: Bool) {
        let isLast = lock.withLock {
            run.subscriberCount -= 1
            if isComplete && outlivesCompletion { run.isKept = true }
            guard run.subscriberCount == 0, !run.isKept else { return false }
            if current === run { current = nil }
            return true
        }
        if isLast { run.inlet.cancel() }
    }
}
