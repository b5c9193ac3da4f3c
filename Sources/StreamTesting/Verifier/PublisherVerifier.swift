import Stream

/// Checks that a publisher keeps the contract that all of Stream's publishers keep.
public enum PublisherVerifier {
    /// One rule of the contract.
    public struct Rule: Hashable, Sendable, CustomStringConvertible {
        /// The name of the rule.
        public let description: String

        /// One subscription comes first, then values, then at most one completion.
        public static let signalOrder = Rule(description: "signal order")
        /// No value or completion arrives during another's delivery.
        public static let serialDelivery = Rule(description: "serial delivery")
        /// No more values arrive than were requested.
        public static let demandLimit = Rule(description: "demand limit")
        /// Requests add up, from any thread and including returned demand, and all are answered.
        public static let demandAccounting = Rule(description: "demand accounting")
        /// Demand beyond `Int.max` counts as unlimited.
        public static let demandOverflow = Rule(description: "demand overflow")
        /// The stack does not grow with the number of values.
        public static let boundedRecursion = Rule(description: "bounded recursion")
        /// A cancel from any thread stops everything but a delivery that is under way.
        public static let cancellation = Rule(description: "cancellation")
        /// The subscriber is released after a cancel or the completion.
        public static let release = Rule(description: "release")
    }

    /// A breach of one rule.
    public struct Violation: Hashable, Sendable, CustomStringConvertible {
        /// The rule that was broken.
        public let rule: Rule
        /// A sentence that names the rule and shows the events.
        public let description: String
    }

    /// Subscribes in a dozen ways, and returns the first breach of each rule. It is empty when all is well.
    ///
    /// - Parameters:
    ///   - patience: How long, in real time, to wait for a signal that is due.
    ///   - advance: Called whenever the verifier waits. Use it to move a virtual scheduler.
    ///   - isolation: The actor on which the closures run; by default the caller's.
    ///   - makePublisher: Makes a publisher of exactly so many values, at most 100,000, and then a completion.
    /// - Returns: The violations.
    public static func violations<P: Publisher>(
        patience: Duration = .seconds(5), advance: () -> Void = {}, isolation: isolated (any Actor)? = #isolation,
        of makePublisher: (_ count: Int) -> P
    ) async -> [Violation] {
        var found: [Violation] = []
        for scenario in Scenario.all {
            let publisher: P = makePublisher(scenario.count)
            let trial = Trial(scenario, patience: patience)
            await trial.run(publisher, advance: advance)
            for violation in trial.log.violations where !found.contains(where: { $0.rule == violation.rule }) {
                found.append(violation)
            }
        }
        return found
    }
}
