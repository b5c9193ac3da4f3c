extension Publisher {
    /// Publishes `output` if the upstream finishes without a value.
    ///
    /// - Demand: passed on unchanged. The replacement waits for a request.
    public func replaceEmpty(with output: Output) -> Publishers.ReplaceEmpty<Self> {
        Publishers.ReplaceEmpty(upstream: self, output: output)
    }
}

extension Publishers {
    /// The result of `replaceEmpty(with:)`.
    public struct ReplaceEmpty<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The replacement.
        public let output: Upstream.Output

        /// Creates the publisher from its parts.
        public init(upstream: Upstream, output: Upstream.Output) {
            self.upstream = upstream
            self.output = output
        }

        /// Attaches `subscriber`.
        public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            let outlet: Outlet<Output, Failure> = Outlet(subscriber)
            let replacement: Cell<Output?> = Cell(output)
            outlet.open(forwardingDemandTo: upstream) { value in
                replacement.value = nil
                outlet.send(value)
                return .none
            } onCompletion: { completion in
                if completion.error == nil {
                    outlet.finish(with: replacement.value)
                } else {
                    outlet.send(completion: completion)
                }
            }
        }
    }
}

extension Publishers.ReplaceEmpty: Sendable where Upstream: Sendable, Upstream.Output: Sendable {}

extension Publishers.ReplaceEmpty: Equatable where Upstream: Equatable, Upstream.Output: Equatable {}
