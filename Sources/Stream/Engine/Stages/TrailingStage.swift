/// What a `TrailingStage` makes of each value and of the completion.
///
/// It is a type and not two closures, which keeps the stage small enough to copy cheaply.
@usableFromInline protocol TrailingRule {
    associatedtype Input
    associatedtype Output
    associatedtype Failure: Error
    associatedtype NewFailure: Error

    /// Nil keeps the value for a later one, without asking for another: the stage's `factor` has allowed for it.
    func step(_ input: Input) -> Output?
    /// Returns the last value, if there is one, or the failure.
    func end(_ completion: Subscribers.Completion<Failure>) -> Result<Output?, NewFailure>
}

/// A stage that may add one value when its upstream ends.
@_eagerMove @usableFromInline
struct TrailingStage<Rule: TrailingRule, Downstream: Subscriber<Rule.Output, Rule.NewFailure>>: Stage {
    @usableFromInline let downstream: Downstream
    @usableFromInline let inlet: TrailingInlet
    @usableFromInline let rule: Rule

    @inlinable @inline(__always) init(_ downstream: Downstream, rule: Rule, factor: Int = 1) {
        self.downstream = downstream
        self.inlet = TrailingInlet(factor: factor)
        self.rule = rule
    }

    @inlinable @inline(__always) func receive(subscription: any Subscription) {
        if inlet.attach(subscription) { downstream.receive(subscription: inlet as Link) }
    }

    @inlinable func receive(_ input: Rule.Input) -> Subscribers.Demand {
        guard inlet.admitsValue(), let output = rule.step(input) else { return .none }
        return inlet.forward(output, to: downstream)
    }

    @inlinable func receive(completion: Subscribers.Completion<Rule.Failure>) {
        guard inlet.finish() else { return }
        switch rule.end(completion) {
        case .success(let last): inlet.finish(downstream, with: last)
        case .failure(let error): inlet.complete(downstream, with: .failure(error))
        }
    }
}
