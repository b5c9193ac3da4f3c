import Dispatch
import Stream
import StreamTesting
import Testing

@Suite struct OpeningTests {
    /// `share` starts as soon as it has a subscriber, and drops what has not been requested by then.
    @Test(arguments: Joint.all) func operatorsRequestBeforeASharedSourceStarts(joint: Joint) async {
        let firstDemand = Locked<Subscribers.Demand?>(nil)
        let demand = Locked(Subscribers.Demand.none)
        let eager = ints([1]).handleEvents(receiveOutput: { _ in firstDemand.exchange(demand.value) }).share()
            .handleEvents(receiveRequest: { more in demand.withLock { $0 += more } })
        // Held back, so that a timeout cannot run out before its source is subscribed.
        let queue = DispatchQueue(label: "held", attributes: [.concurrent, .initiallyInactive])
        let recorder = joint.make(
            eager.eraseToAnyPublisher(), Empty(completeImmediately: false).eraseToAnyPublisher(), queue
        ).record()
        queue.activate()
        #expect(await eventually { firstDemand.value != nil })
        #expect(firstDemand.value ?? .none > 0)
        recorder.cancel()
    }
}
