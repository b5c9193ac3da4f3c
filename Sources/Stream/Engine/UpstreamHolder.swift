import Synchronization

/// An object that keeps one subscription, from its arrival until the stream ends or is cancelled.
///
/// It is a protocol so that a sink can hold the state inline, which saves an allocation for every subscription.
@usableFromInline protocol UpstreamHolder: AnyObject {
    /// Guards `upstream`, and every change of `phase`.
    var lock: Lock { get }
    var phase: Atomic<UpstreamPhase> { get }
    /// `NoUpstream` unless attached. An optional would cost some 200 instructions more at each use.
    var upstream: any Subscription { get set }
}

@usableFromInline @frozen enum UpstreamPhase: UInt8, AtomicRepresentable, Sendable {
    case waiting, attached, closed
}

@usableFromInline struct NoUpstream: Subscription {
    @inlinable init() {}

    @inlinable var combineIdentifier: CombineIdentifier { Subscriptions.empty.combineIdentifier }

    @inlinable func request(_ demand: Subscribers.Demand) {}
    @inlinable func cancel() {}
}

extension UpstreamHolder {
    /// Whether it was cancelled or its upstream has completed. Whatever arrives after that is ignored.
    @inlinable var isClosed: Bool { phase.load(ordering: .relaxed) == .closed }

    /// Keeps `subscription`. A second or late one is cancelled instead, and the result is false.
    @inlinable @inline(__always) func keep(_ subscription: any Subscription) -> Bool {
        lock.lock()
        let isFirst: Bool = phase.load(ordering: .relaxed) == .waiting
        if isFirst {
            upstream = subscription
            phase.store(.attached, ordering: .relaxed)
        }
        lock.unlock()
        if !isFirst { subscription.cancel() }
        return isFirst
    }

    /// Lets go of an upstream that has completed. Returns false if the holder was closed already.
    @inlinable func finish() -> Bool { close(cancelling: false) }

    /// Returns false if the holder was closed already.
    @discardableResult @inlinable @inline(__always) func close(cancelling: Bool) -> Bool {
        lock.lock()
        let previous: UpstreamPhase = phase.exchange(.closed, ordering: .relaxed)
        lock.unlock()
        guard previous == .attached else { return previous == .waiting }
        // Nobody looks at `upstream` once the phase is closed, so this needs no lock.
        if cancelling { upstream.cancel() }
        upstream = NoUpstream()
        return true
    }
}
