import Stream
import StreamTesting
import Testing

/// A publisher of `count` numbers that is right except for one chosen fault.
private struct Faulty: Publisher {
    typealias Output = Int
    typealias Failure = Never

    let count: Int
    let fault: PublisherVerifier.Rule?

    func receive<S: Subscriber<Int, Never>>(subscriber: S) {
        subscriber.receive(subscription: Run(count: count, fault: fault, subscriber: AnySubscriber(subscriber)))
    }

    final class Run: Subscription {
        struct State {
            var subscriber: AnySubscriber<Int, Never>?
            var demand = Subscribers.Demand.none
            var sent = 0
            var isSending = false
            var isCancelled = false
        }

        let count: Int
        let fault: PublisherVerifier.Rule?
        let state: Locked<State>

        init(count: Int, fault: PublisherVerifier.Rule?, subscriber: AnySubscriber<Int, Never>) {
            self.count = count
            self.fault = fault
            state = Locked(State(subscriber: subscriber))
        }

        func cancel() {
            let old = state.withLock { state in
                state.isCancelled = fault != .cancellation
                return fault == .release || fault == .cancellation ? nil : state.subscriber.take()
            }
            release(old)
        }

        func request(_ demand: Subscribers.Demand) {
            let mustSend = state.withLock { state in
                state.demand += fault == .demandLimit ? demand + 1 : demand
                if fault == .demandOverflow, demand == Int.max { state.demand = .none }
                defer { state.isSending = true }
                return !state.isSending || fault == .serialDelivery
            }
            while mustSend && sendOne() {}
        }

        func sendOne() -> Bool {
            let next = state.withLock { state -> (AnySubscriber<Int, Never>, Int)? in
                guard let subscriber = state.subscriber, !state.isCancelled, state.demand > 0 else {
                    state.isSending = false
                    return nil
                }
                if state.sent == count { state.subscriber = nil }
                state.demand -= 1
                state.sent += 1
                return (subscriber, state.sent)
            }
            guard let (subscriber, number) = next else { return false }
            guard number <= count else {
                for _ in 0..<(fault == .signalOrder ? 2 : 1) { subscriber.receive(completion: .finished) }
                return false
            }
            let more = subscriber.receive(number)
            if fault != .demandAccounting { state.withLock { $0.demand += more } }
            guard fault == .boundedRecursion else { return true }
            return withExtendedLifetime(self) { sendOne() }
        }
    }
}

@Suite struct VerifierTests {
    @Test func passesASoundPublisher() async {
        #expect(await PublisherVerifier.violations { Faulty(count: $0, fault: nil) } == [])
    }

    @Test(arguments: [
        PublisherVerifier.Rule.signalOrder, .serialDelivery, .demandLimit, .demandAccounting, .demandOverflow,
        .boundedRecursion,
        .cancellation, .release,
    ])
    func namesTheBrokenRule(rule: PublisherVerifier.Rule) async throws {
        let violations = await PublisherVerifier.violations(patience: .milliseconds(20)) {
            Faulty(count: $0, fault: rule)
        }
        let sentence = try #require(violations.first { $0.rule == rule }).description
        #expect(sentence.hasPrefix("The rule of \(rule) is broken: "))
        #expect(sentence.contains("Events: "))
    }
}
