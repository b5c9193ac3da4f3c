import Stream

/// One way in which the verifier's subscriber behaves.
struct Scenario: Sendable {
    enum Action: Sendable {
        case request(Subscribers.Demand)
        case cancel
        /// Requests one value so many times, spread over four threads.
        case requestFromThreads(Int)
        /// Cancels on two threads while a third requests everything.
        case cancelFromThreads
    }

    let name: String
    let count: Int
    /// The rule that is broken if requested values fail to come.
    var rule: PublisherVerifier.Rule = .demandAccounting
    var inSubscription: [Action] = []
    var inEachValue: [Action] = []
    var returnedDemand: Subscribers.Demand = .none
    /// Taken one by one, each after the publisher has settled.
    var later: [Action] = []

    // A completion may need demand, so each scenario that expects one asks for more than `count`.
    static let all: [Scenario] = [
        Scenario(name: "with no values", count: 0, inSubscription: [.request(.max(1))]),
        Scenario(name: "with one value", count: 1, later: [.request(.unlimited)]),
        Scenario(name: "under unlimited demand", count: 100, inSubscription: [.request(.unlimited)]),
        Scenario(
            name: "under stepwise demand", count: 7,
            later: [.request(.none), .request(.max(1)), .request(.max(2)), .request(.max(5)), .request(.max(1))]),
        Scenario(
            name: "under added demand", count: 7, inSubscription: [.request(.max(2)), .request(.max(3))],
            later: [.cancel]),
        Scenario(
            name: "under returned demand", count: 100, inSubscription: [.request(.max(1))], returnedDemand: .max(1)),
        Scenario(name: "under requests from four threads", count: 200, later: [.requestFromThreads(204)]),
        Scenario(
            name: "under demand past Int.max", count: 10, rule: .demandOverflow, inSubscription: [.request(.max(1))],
            inEachValue: [.request(.max(.max)), .request(.max(.max))]),
        Scenario(
            name: "under a request inside each delivery", count: 5000, inSubscription: [.request(.max(1))],
            inEachValue: [.request(.max(1))]),
        Scenario(name: "cancelled inside its subscription", count: 5, inSubscription: [.cancel, .request(.unlimited)]),
        Scenario(
            name: "cancelled inside a delivery", count: 5, inSubscription: [.request(.unlimited)],
            inEachValue: [.cancel]),
        Scenario(
            name: "cancelled twice", count: 5, later: [.request(.max(2)), .cancel, .cancel, .request(.unlimited)]),
        Scenario(name: "cancelled from other threads", count: 2000, later: [.cancelFromThreads]),
    ]
}
