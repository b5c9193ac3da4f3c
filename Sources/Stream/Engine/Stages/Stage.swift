/// A subscriber that sits between two others and passes the subscription straight through: no lock, no allocation.
///
/// Its publisher attaches it from an always-inlined method. Otherwise the optimizer takes a second `map` in one pipeline
/// for endless recursion, and stops specializing.
@usableFromInline protocol Stage: Subscriber {
    associatedtype Downstream: Subscriber

    var downstream: Downstream { get }
}

extension Stage {
    @inlinable var combineIdentifier: CombineIdentifier { downstream.combineIdentifier }

    @inlinable @inline(__always) func receive(subscription: any Subscription) {
        downstream.receive(subscription: subscription)
    }
}

extension Subscribers.Completion {
    /// The completion for a stage whose failure is either the upstream's or `any Error`.
    @inlinable func widened<Wider: Error>() -> Subscribers.Completion<Wider> { mapError { $0 as! Wider } }
}

extension Stage where Failure == Downstream.Failure {
    @inlinable func receive(completion: Subscribers.Completion<Failure>) { downstream.receive(completion: completion) }
}
