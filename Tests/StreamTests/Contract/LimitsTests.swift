import Foundation
import Stream
import StreamTesting
import Testing

/// Lines of Docs/Limits.md: the obvious program meets the limit, and the remedy is free of it.
@Suite struct LimitsTests {
    let time = VirtualScheduler()
    let subject = IntSubject()

    @Test func aBatchLargerThanMaxInFlightNeedsATime() {
        time.runningTasks {
            let deliveries = ints(1...6).acknowledged(maxInFlight: 4) { _ in }
            let byCount = deliveries.collect(5).map { $0.map(acknowledge) }.record()
            let byTimeToo = deliveries.collect(every: .seconds(1), upTo: 5).map { $0.map(acknowledge) }.record()
            time.advance(by: .seconds(10))
            #expect(byCount.values.isEmpty && byCount.completion == nil)
            #expect(byTimeToo.values == [[1, 2, 3, 4], [5, 6]])
        }
    }

    @Test func aTimeFarAheadMakesTheRestLateUnlessItIsDropped() {
        func order(_ source: some Publisher<Int, Boom>) -> (kept: [Int], late: [Int]) {
            let late = Locked<[Int]>([])
            let kept = source.ordered(by: second, lateness: .seconds(5)) { late.append($0) }.record()
            return (kept.values, late.value)
        }
        #expect(order(ints([1, 9000, 3, 2])) == ([1, 9000], [3, 2]))
        #expect(order(ints([1, 9000, 3, 2]).filter { $0 < 60 }) == ([1, 2, 3], []))
    }

    @Test func timeoutFailsOnlyInItsOwnForm() {
        time.runningTasks {
            let combines = subject.timeout(.seconds(1), scheduler: time).record()
            let streams = subject.timeout(after: .seconds(1)).record()
            time.advance(by: .seconds(1))
            #expect(combines.completion == .finished)
            #expect(streams.error is TimeoutError)
        }
    }

    @Test func aSubjectDropsOnlyForABusyFlatMap() {
        @Sendable func slowly(_ number: Int) -> some Publisher<Int, Boom> { ints([number]).delay(for: .seconds(1)) }
        time.runningTasks {
            let dropping = subject.flatMap(maxPublishers: .max(1), slowly).record()
            let inTurn = subject.concatMap(slowly).record()
            let inTasks = subject.asyncMap { $0 }.record()
            for number in 1...100 { subject.send(number) }
            time.advance(by: .seconds(100))
            #expect(dropping.values == [1])
            #expect(inTurn.values == Array(1...100) && inTasks.values == Array(1...100))
        }
    }

    @Test func aPartialBatchSurvivesAFailureThatIsHandledFirst() {
        #expect(failing(after: 1...3).collect(2).record().values == [[1, 2]])
        let handled = failing(after: 1...3).catch { _ in Empty<Int, Never>() }
        #expect(handled.collect(2).record().values == [[1, 2], [3]])
    }

    @Test func onlyShareKeepsItsCompletion() {
        let (kept, afresh) = (failing(after: [1]).share(), failing(after: [1]).shareWhileSubscribed())
        #expect([kept.record().values, kept.record().values] == [[1], []])
        #expect([afresh.record().values, afresh.record().values] == [[1], [1]])
    }

    @Test func onlySubscribingOnASchedulerMissesAnEarlySend() {
        let (late, prompt) = (subject.subscribe(on: time).record(), subject.receive(on: time).record())
        subject.send(1)
        time.advance()
        subject.send(2)
        time.advance()
        #expect(late.values == [2] && prompt.values == [1, 2])
    }
}
