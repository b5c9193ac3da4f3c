import Combine
import Foundation
import Stream
import StreamTesting

/// Runs the bridge against the stand-in. It is a program, since a test target would show `Combine` to every module.
@main enum BridgeCheck {
    struct Boom: Error, Equatable {}

    /// Sends as Combine's subjects do: at once, from any thread and from inside another delivery.
    final class CombineSource: Combine::Publisher, Combine::Subscription, @unchecked Sendable {
        typealias Output = Int
        typealias Failure = Boom

        var subscriber: (any Combine::Subscriber<Int, Boom>)?
        var requests: [Int?] = []
        var cancels = 0

        func receive<S: Combine::Subscriber<Int, Boom>>(subscriber: S) {
            self.subscriber = subscriber
            subscriber.receive(subscription: self)
        }

        func request(_ demand: Combine::Subscribers.Demand) { requests.append(demand.max) }
        func cancel() { cancels += 1 }
        func send(_ value: Int) { _ = subscriber?.receive(value) }
    }

    static func main() async {
        await theContractHoldsThereAndBack()
        await aFailureCrossesAfterItsValues()
        demandAndACancelReachCombine()
        nestedAndConcurrentSendsTakeTurns()
        print("The bridge keeps the contract.")
    }

    static func theContractHoldsThereAndBack() async {
        let violations = await PublisherVerifier.violations { count in
            Stream::Publishers.Sequence<_, Never>(sequence: 0..<count).combinePublisher.streamPublisher
        }
        precondition(violations.isEmpty, "\(violations)")
    }

    static func aFailureCrossesAfterItsValues() async {
        let ticks = RepeatingTimerPublisher(interval: 0.001, queue: .global()).prefix(2).map { 1 }
        let recorder = ticks.setFailureType(to: Boom.self).append(Fail(error: Boom())).combinePublisher.streamPublisher
            .record()
        await recorder.waitForCompletion()
        precondition(recorder.values == [1, 1] && recorder.error == Boom(), "\(recorder.events)")
    }

    static func demandAndACancelReachCombine() {
        let source = CombineSource()
        let recorder = source.streamPublisher.record(demand: .none)
        for demand: Stream::Subscribers.Demand in [.none, .max(2), .unlimited] { recorder.request(demand) }
        recorder.cancel()
        recorder.cancel()
        precondition(source.requests == [2, nil] && source.cancels == 1, "\(source.requests), \(source.cancels)")
    }

    static func nestedAndConcurrentSendsTakeTurns() {
        let source = CombineSource()
        let sums = source.streamPublisher.handleEvents(receiveOutput: { if $0 == 10 { source.send(5) } }).scan(0, +)
            .record()
        source.send(10)
        precondition(sums.values == [10, 15], "\(sums.values)")
        DispatchQueue.concurrentPerform(iterations: 4) { _ in for _ in 0..<5000 { source.send(1) } }
        precondition(sums.values.last == 20_015, "\(sums.values.suffix(1))")
    }
}
