import Stream
import StreamTesting
import Testing

@Suite struct BroadcastTests {
    let source = Manual()

    @Test func itStartsWhenAllHaveComeAndGoesAtTheSlowestPace() {
        let shared = ints(1...100).broadcast(subscribers: 2)
        shared.record().cancel()
        let fast = shared.record()
        #expect(fast.values == [])
        let slow = shared.record(demand: .max(2))
        #expect(fast.values == [1, 2] && slow.values == [1, 2])
        slow.request(.max(1))
        let late = shared.record()
        #expect(fast.values == [1, 2, 3])
        slow.cancel()
        #expect(fast.values == Array(1...100) && fast.isFinished && late.values == Array(4...100))
        #expect(shared.record(demand: .none).events == [.completion(.finished)])
    }

    @Test func aFailureFollowsTheValuesThatASubjectHasSent() {
        let subject = IntSubject()
        let shared = subject.broadcast(subscribers: 2)
        let (fast, slow) = (shared.record(), shared.record(demand: .none))
        for value in 1...100 { subject.send(value) }
        subject.send(completion: .failure(Boom()))
        slow.request(.max(100))
        #expect(fast.values == Array(1...100) && fast.error == Boom() && slow.events == fast.events)
    }

    @Test func itStartsAfreshOnceAllHaveLeft() {
        let cancels = Locked(0)
        let shared = ints(1...).handleEvents(receiveCancel: { cancels.increment() }).broadcast(subscribers: 1)
        #expect(shared.prefix(2).record().values == [1, 2] && cancels.value == 1)
        #expect(shared.prefix(3).record().values == [1, 2, 3] && cancels.value == 2)
    }

    @Test func itsBranchesCanBeJoinedAgain() {
        let shared = ints(0..<1000).broadcast(subscribers: 2)
        #expect(shared.zip(shared.dropFirst(), -).record().values == Array(repeating: -1, count: 999))
    }

    @Test func shareWhileSubscribedLetsARetryReachTheUpstream() {
        let attempts = Locked(0)
        let shared = Deferred { attempts.increment() < 3 ? failing(after: [attempts.value]) : Ints(source) }
            .shareWhileSubscribed(replay: 1)
        let first = shared.retry(5).record()
        source.send(9)
        let second = shared.record()
        #expect(first.values == [1, 2, 9] && second.values == [9] && attempts.value == 3)
        first.cancel()
        second.cancel()
        #expect(source.isCancelled && shared.record().values == [] && attempts.value == 4)
    }
}
