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

    /// How many of 2,000 jobs are read in five seconds, once `use` has subscribed to them.
    private func jobsRead(isBroadcast: Bool, by use: (Ints) -> [AnyCancellable]) -> Int {
        time.runningTasks {
            let read = Locked(0)
            let jobs = filledChannel(0..<2000).handleEvents(receiveOutput: { _ in read.increment() }).subscribe(
                on: time)
            let tokens = use(isBroadcast ? jobs.broadcast(subscribers: 1) : Ints(jobs.share()))
            time.advance(by: .seconds(5))
            for token in tokens { token.cancel() }
            return read.value
        }
    }

    @Test(arguments: [false, true]) func onlyBroadcastWaitsForAZipWithASlowSide(isBroadcast: Bool) {
        let read = jobsRead(isBroadcast: isBroadcast) { [AnyCancellable($0.zip(subject).record())] }
        #expect(isBroadcast ? read <= 64 : read == 2000)
    }

    @Test(arguments: [false, true]) func onlyBroadcastGoesOnWaitingWhenASubscriberJoins(isBroadcast: Bool) {
        let read = jobsRead(isBroadcast: isBroadcast) { jobs in
            let slow = SlowConsumer.loop.consume(jobs, into: Recorder(), in: time)
            time.advance(by: .seconds(0.5))
            return [slow, AnyCancellable(jobs.record())]
        }
        #expect(isBroadcast ? read <= 64 : read == 2000)
    }

    @Test(arguments: [false, true]) func aLoopGetsAFarReplyOnlyIfItSubscribesForItInside(isInside: Bool) {
        time.runningTasks {
            let (shared, reply) = (filledChannel(0..<2000).subscribe(on: time).share(), Locked<Int?>(nil))
            let replies = isInside ? Ints(shared) : Ints(subject)
            let older = shared.subscribe(subject)
            let task = Task(executorPreference: time) {
                for try await value in shared.values where value == 0 {
                    reply.exchange(try await replies.filter { $0 == 1000 }.firstValue())
                }
            }
            time.advance(by: .seconds(5))
            #expect(reply.value == (isInside ? 1000 : nil))
            task.cancel()
            older.cancel()
        }
    }

    @Test func aFailureCancelsTheWorkOfFlatMapAndNotThatOfConcatMap() {
        time.runningTasks {
            let work: @Sendable (Int) -> Ints = { [time] in Ints(ints([$0]).delay(for: 1, scheduler: time)) }
            let merged = failing(after: [1, 2]).flatMap(work).record()
            let inTurn = failing(after: [1, 2]).concatMap(work).record()
            time.advance(by: .seconds(5))
            #expect(merged.values.isEmpty && merged.error == Boom())
            #expect(inTurn.values == [1, 2] && inTurn.error == Boom())
        }
    }

    @Test func onlyConcatMapKeepsPrependedSequencesWhole() {
        time.runningTasks {
            let page: @Sendable (Int) -> Ints = { Ints(ints($0 + 1..<$0 + 3).prepend($0)) }
            let (merged, inTurn) = (Recorder<Int, Boom>(), Recorder<Int, Boom>())
            let tokens = [
                SlowConsumer.loop.consume(Ints(ints([0, 3]).flatMap(page)), into: merged, in: time),
                SlowConsumer.loop.consume(Ints(ints([0, 3]).concatMap(page)), into: inTurn, in: time),
            ]
            time.advance(by: .seconds(10))
            #expect(merged.values != inTurn.values && merged.values.sorted() == inTurn.values)
            #expect(inTurn.values == Array(0..<6))
            for token in tokens { token.cancel() }
        }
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
