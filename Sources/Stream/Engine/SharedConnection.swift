/// Keeps a source connected for as long as it has subscribers.
///
/// The closures are constant, and the lock guards the rest.
final class SharedConnection<Source: Publisher>: @unchecked Sendable {
    private struct Run {
        let source: Source
        let inlet: Inlet = Inlet()
        var subscriberCount: Int = 0
        var hasCompleted: Bool = false
    }

    private let makeSource: () -> Source
    private let connect: (Source, Inlet) -> Void
    private let outlivesCompletion: Bool
    private let run: Locked<Run?> = Locked(nil)

    /// `source` is called for each connection, under the lock. With `outlivesCompletion`, a source that has completed is
    /// kept for later subscribers and never connected again.
    init(outlivesCompletion: Bool = false, source: @escaping () -> Source, connect: @escaping (Source, Inlet) -> Void) {
        self.outlivesCompletion = outlivesCompletion
        self.makeSource = source
        self.connect = connect
    }

    func attach<S: Subscriber<Source.Output, Source.Failure>>(_ subscriber: S) {
        let (joined, isFirst): (Run, Bool) = run.withLock { run in
            var joined: Run = run ?? Run(source: makeSource())
            joined.subscriberCount += 1
            defer { run = joined }
            return (joined, run == nil)
        }
        let hasLeft: Locked<Bool> = Locked(false)
        let leave: (_ isComplete: Bool) -> Void = { if !hasLeft.exchange(true) { self.leave(isComplete: $0) } }
        joined.source.subscribe(
            ObservingStage(subscriber, onCompletion: { _ in leave(true) }, onCancel: { leave(false) }))
        if isFirst, !joined.inlet.isClosed { connect(joined.source, joined.inlet) }
    }

    private func leave(isComplete: Bool) {
        let ended: Run? = run.withLock { run in
            run?.subscriberCount -= 1
            if isComplete && outlivesCompletion { run?.hasCompleted = true }
            return run?.subscriberCount == 0 && run?.hasCompleted == false ? run.take() : nil
        }
        ended?.inlet.cancel()
    }
}
