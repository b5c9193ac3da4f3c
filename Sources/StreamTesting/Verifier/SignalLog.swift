import Stream

/// What one subscriber has said and heard, judged as it happens.
struct SignalLog {
    /// How much deeper than the shallowest delivery on its thread another may be.
    private static let stackAllowance: UInt = 128 << 10
    private static let shownEvents: Int = 12

    let scenario: Scenario
    private(set) var violations: [PublisherVerifier.Violation] = []
    private(set) var subscription: (any Subscription)?
    private(set) var eventCount: Int = 0
    private(set) var valueCount: Int = 0
    private(set) var requested: Subscribers.Demand = .none
    private(set) var isCompleted: Bool = false
    /// How many more signals may come after a cancel, or nil before one.
    private(set) var signalsAllowed: Int?
    private var recent = RingBuffer<String>()
    private var deliveriesUnderWay: Int = 0
    private var shallowestStack: [UInt: UInt] = [:]

    init(scenario: Scenario) {
        self.scenario = scenario
    }

    /// Whether everything that the requests so far call for has come.
    var isSatisfied: Bool {
        subscription != nil
            && (signalsAllowed != nil
                || (requested > scenario.count ? isCompleted : requested <= valueCount || isCompleted))
    }

    mutating func report(_ rule: PublisherVerifier.Rule, _ fault: String) {
        guard !violations.contains(where: { $0.rule == rule }) else { return }
        let events: [String] = (eventCount > recent.count ? ["…"] : []) + recent.elements
        violations.append(
            PublisherVerifier.Violation(
                rule: rule,
                description:
                    "The rule of \(rule) is broken: \(scenario.name), \(fault). Events: \(events.isEmpty ? "none" : events.joined(separator: ", "))."
            ))
    }

    mutating func noteRequest(_ demand: Subscribers.Demand) {
        note("request \(demand)")
        requested += demand
    }

    /// Call it once `cancel()` has returned.
    mutating func noteCancel(isRacing: Bool) {
        note("cancel")
        signalsAllowed = signalsAllowed ?? (isRacing ? 1 : 0)
    }

    /// Returns false for a second subscription.
    mutating func noteSubscription(_ new: any Subscription) -> Bool {
        note("subscription")
        guard subscription == nil else {
            report(.signalOrder, "a second subscription came")
            return false
        }
        subscription = new
        return true
    }

    /// Returns false if the subscriber must stop requesting, to keep the stack from overflowing.
    mutating func beginValue(thread: UInt, stack: UInt) -> Bool {
        valueCount += 1
        begin("value \(valueCount)")
        if requested < valueCount { report(.demandLimit, "value \(valueCount) came when the demand was \(requested)") }
        if valueCount > scenario.count { report(scenario.rule, "more than the \(scenario.count) promised values came") }
        let shallowest: UInt = max(stack, shallowestStack[thread] ?? 0)
        shallowestStack[thread] = shallowest
        guard shallowest - stack > Self.stackAllowance else { return true }
        report(.boundedRecursion, "the stack had grown by \((shallowest - stack) >> 10) KiB at value \(valueCount)")
        return false
    }

    mutating func beginCompletion() {
        begin("completion")
        isCompleted = true
        if signalsAllowed == nil, valueCount < scenario.count {
            report(scenario.rule, "the completion came after \(valueCount) of \(scenario.count) values")
        }
    }

    mutating func endDelivery() { deliveriesUnderWay -= 1 }

    private mutating func begin(_ signal: String) {
        note(signal)
        if subscription == nil { report(.signalOrder, "\(signal) came before the subscription") }
        if isCompleted { report(.signalOrder, "\(signal) came after the completion") }
        if deliveriesUnderWay > 0 { report(.serialDelivery, "\(signal) came during another delivery") }
        if signalsAllowed == 0 { report(.cancellation, "\(signal) came after the cancel") }
        signalsAllowed = signalsAllowed.map { max(0, $0 - 1) }
        deliveriesUnderWay += 1
    }

    private mutating func note(_ event: String) {
        eventCount += 1
        recent.append(event)
        if recent.count > Self.shownEvents { _ = recent.popFirst() }
    }
}
