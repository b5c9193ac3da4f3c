import Stream
import StreamTesting
import Testing

@Suite struct BackpressureTests {
    let time = VirtualScheduler()
    let recorder = Recorder<Int, Boom>()
    let read = Locked(0)

    /// An endless source that can wait, and is no channel.
    var numbers: Ints { Ints(AsyncStream { [read] in read.increment() }.publisher.setFailureType(to: Boom.self)) }

    @Test(arguments: SlowConsumer.allCases) func aCancelLosesAtMostTheJobInHand(consumer: SlowConsumer) {
        time.runningTasks {
            let jobs = filledChannel(0..<1000)
            let token = consumer.consume(Ints(jobs), into: recorder, in: time)
            time.advance(by: .seconds(2.5))
            token.cancel()
            time.advance(by: .seconds(5))
            #expect(
                (999...1000).contains(recorder.values.count + jobs.record().values.count) && !recorder.values.isEmpty)
        }
    }

    @Test(arguments: SlowConsumer.allCases) func aSharedSourceFollowsItsSlowestSubscriber(consumer: SlowConsumer) {
        time.runningTasks {
            let shared = numbers.prefix(10_000).subscribe(on: time).share()
            let quick = shared.record()
            let slow = consumer.consume(Ints(shared), into: recorder, in: time)
            time.advance(by: .seconds(3))
            #expect(read.value > 0 && read.value - recorder.values.count <= 300)
            slow.cancel()
            time.advance(by: .seconds(1))
            #expect(quick.isFinished)
        }
    }

    @Test(arguments: SlowConsumer.allCases, [1, 4, .max])
    func aSharedSourceWaitsForItsGroups(consumer: SlowConsumer, keyCount: Int) {
        time.runningTasks {
            let groups = numbers.prefix(5000).subscribe(on: time).share().grouped { $0 % keyCount }
            let token = consumer.consume(Ints(groups.flatMap { $0 }), into: recorder, in: time)
            time.advance(by: .seconds(3))
            #expect(read.value > 0 && read.value - recorder.values.count <= 1500)
            time.advance(by: .seconds(6000))
            #expect(recorder.values.sorted() == Array(1...5000) && recorder.isFinished)
            token.cancel()
        }
    }

    @Test(arguments: SlowConsumer.allCases) func aSharedSourceWaitsForAJoinWhoseOtherSideIsReady(consumer: SlowConsumer)
    {
        let joins: [(Ints) -> any Publisher<Int, Boom>] = [
            { $0.zip(ints(0...)).map(\.0) },
            { $0.flatMap { ints([$0, $0, $0]) } },
            { [clock = time.clock] in
                ints([0]).combineLatest(
                    $0.asyncMap { value in
                        if value > 1 { try? await clock.sleep(for: .seconds(1)) }
                        return value
                    }.prepend(0)
                ).map(\.1)
            },
        ]
        for join in joins {
            time.runningTasks {
                let before = read.value
                let shared = Ints(numbers.prefix(5000).subscribe(on: time).share())
                let token = consumer.consume(Ints(join(shared)), into: Recorder(), in: time)
                time.advance(by: .seconds(5))
                #expect((1...500).contains(read.value - before))
                token.cancel()
            }
        }
    }

    @Test func aBroadcastIsNotReadWholeBeforeAJoinHasItsOtherSide() {
        time.runningTasks {
            let jobs = filledChannel(0..<2000).handleEvents(receiveOutput: { [read] _ in read.increment() })
            let rows = jobs.broadcast(subscribers: 1).flatMap { Just($0) }.zip(ints(0...)).map(\.0)
            let token = SlowConsumer.loop.consume(Ints(rows), into: recorder, in: time)
            time.advance(by: .seconds(1))
            #expect(read.value <= 600)
            time.advance(by: .seconds(3000))
            #expect(recorder.values == Array(0..<2000) && recorder.isFinished)
            token.cancel()
        }
    }

    @Test func aConsumerThatHasLeftASharedSourceNoLongerHoldsItBack() {
        time.runningTasks {
            let shared = numbers.prefix(1000).subscribe(on: time).share()
            let quick = shared.record()
            let token = SlowConsumer.sinkBehindAQueue.consume(
                Ints(shared.prefix(32).append(IntSubject())), into: recorder, in: time)
            time.advance()
            #expect(quick.isFinished && recorder.values.isEmpty)
            token.cancel()
        }
    }

    @Test func workInProgressDoesNotPauseASharedSource() {
        time.runningTasks {
            let (shared, clock, started) = (filledChannel(0..<900).subscribe(on: time).share(), time.clock, Locked(0))
            let watching = shared.flatMap(maxPublishers: .max(1000)) { _ in IntSubject() }.record()
            let working = shared.asyncMap(maxConcurrent: 1000) { _ in
                started.increment()
                try? await clock.sleep(for: .seconds(1))
            }.record()
            time.advance()
            #expect(started.value == 900)
            watching.cancel()
            working.cancel()
        }
    }

    @Test func aPauseDoesNotStallBranchesThatNeedEachOther() {
        let joins: [(Ints) -> any Publisher<Int, Boom>] = [
            { $0.zip($0.dropFirst(1000)).map(\.0) },
            { $0.asyncMap { $0 }.flatMap { ints([$0]) }.zip($0.dropFirst(1000)).map(\.0) },
            { $0.asyncMap { $0 }.combineLatest($0.count()).map(\.0) },
            { shared in shared.concatMap { _ in shared.dropFirst(1000).first() } },
            { $0.grouped { $0 }.concatMap { $0 } },
            { shared in shared.flatMap { ints([$0]) }.concatMap { _ in shared.dropFirst(1000).first() } },
            { shared in shared.grouped { $0 / 300 }.flatMap { $0 }.concatMap { _ in shared.dropFirst(1000).first() } },
            { shared in shared.grouped { $0 % 2 }.flatMap { $0.zip(shared.dropFirst(1000)).map(\.0) } },
            { shared in shared.grouped { $0 % 2 }.flatMap { $0.concatMap { _ in shared.dropFirst(1000).first() } } },
            { $0.broadcast(subscribers: 1).asyncMap { $0 }.zip($0.dropFirst(1000)).map(\.0) },
        ]
        for (index, join) in joins.enumerated() {
            for consumer in SlowConsumer.allCases {
                time.runningTasks {
                    let (recorder, shared) = (Recorder<Int, Boom>(), Ints(numbers.prefix(1500).share()))
                    let token = consumer.consume(Ints(join(shared)), into: recorder, in: time)
                    time.advance(by: .seconds(10_000))
                    #expect(recorder.isFinished, "\(index), \(consumer)")
                    token.cancel()
                }
            }
        }
    }

    @Test func aDelayHoldsABoundedNumberAndDoesNotSlowAModestSource() {
        time.runningTasks {
            let delayed = numbers.delay(for: 10, scheduler: time).record()
            time.advance(by: .seconds(9))
            #expect((4096...4200).contains(read.value))
            time.advance(by: .seconds(1))
            #expect(delayed.values.count >= 4096)
            delayed.cancel()
        }
    }

    @Test(arguments: [true, false]) func aPausedSourceIsNotLate(isChannel: Bool) {
        time.runningTasks {
            let source = isChannel ? Ints(filledChannel(0..<500)) : Ints(numbers.prefix(500))
            let token = SlowConsumer.sinkBehindAQueue.consume(
                Ints(source.timeout(0.3, scheduler: time)), into: recorder, in: time)
            time.advance(by: .seconds(1000))
            #expect(recorder.values.count == 500)
            token.cancel()
        }
    }

    @Test func theMonitorSaysWhoPausedASource() {
        time.runningTasks {
            let monitor = PipelineMonitor(scheduler: time)
            let token = SlowConsumer.sinkOnAnActor.consume(
                Ints(numbers.monitor("point", in: monitor)), into: recorder, in: time)
            time.advance()
            #expect(
                monitor.report().contains("AsyncSequence.publisher  is paused by a sink on an actor"),
                "\(monitor.report())")
            token.cancel()
        }
    }

    @Test func aLoopGetsTheNewestStateAndEveryEvent() {
        time.runningTasks {
            let (state, events, replayed) = (
                CurrentValueSubject<Int, Boom>(0), IntSubject(), ReplaySubject<Int, Boom>(bufferSize: 1)
            )
            let sources = [
                Ints(state), Ints(events.combineLatest(ints([0]), +)), Ints(events), Ints(replayed),
                Ints(events.flatMapLatest { Just($0) }),
            ]
            let recorders = sources.map { _ in Recorder<Int, Boom>() }
            let tokens = Swift.zip(sources, recorders).map { SlowConsumer.loop.consume($0, into: $1, in: time) }
            time.advance()
            for value in 1...100 {
                for subject in [state, events, replayed] as [any Subject<Int, Boom>] { subject.send(value) }
            }
            time.advance(by: .seconds(200))
            #expect(recorders.map(\.values) == [[0, 100], [1, 100], Array(1...100), Array(1...100), Array(1...100)])
            for token in tokens { token.cancel() }
        }
    }

    @Test(arguments: SlowConsumer.allCases, [Subscribers.Demand.max(3), .unlimited])
    func flattenedSequencesKeepTheirOrder(consumer: SlowConsumer, limit: Subscribers.Demand) {
        time.runningTasks {
            let flattened = ints(0..<5).flatMap(maxPublishers: limit) { ints($0 * 100..<$0 * 100 + 100) }
            let token = consumer.consume(Ints(flattened), into: recorder, in: time)
            time.advance(by: .seconds(1000))
            #expect(recorder.values == Array(0..<500) && recorder.isFinished)
            token.cancel()
        }
    }

    @Test func aLoopReadsFlattenedSequencesLazilyAndStartsOtherWorkAtOnce() {
        time.runningTasks {
            let sequences = ints(0..<5).flatMap { [read] _ in
                ints(0..<100).handleEvents(receiveOutput: { _ in read.increment() })
            }
            let work = ints(0..<5).flatMap { [clock = time.clock] value in
                ints([value]).asyncMap {
                    try? await clock.sleep(for: .seconds(10))
                    return $0
                }
            }
            let tokens = [(Ints(sequences), Recorder<Int, Boom>()), (Ints(work), recorder)].map {
                SlowConsumer.loop.consume($0, into: $1, in: time)
            }
            time.advance(by: .seconds(15.5))
            #expect(read.value <= 18 && recorder.isFinished)
            for token in tokens { token.cancel() }
        }
    }

    @Test(arguments: SlowConsumer.allCases) func aFailureComesWhereASinkGetsIt(consumer: SlowConsumer) {
        let stopAt82: @Sendable (Int) throws -> Int = { if $0 == 82 { throw Boom() } else { $0 } }
        let cases: [(any Publisher<Int, Boom>, [Int])] = [
            (
                ints(0..<9).flatMap { ints($0 * 40..<$0 * 40 + 40).tryMap(stopAt82).mapError { _ in Boom() } },
                Array(0..<82)
            ),
            (failing(after: [0, 1]).flatMap { ints($0 * 40..<$0 * 40 + 40) }, Array(0..<80)),
            (ints(0..<80).merge(with: failing(after: [])), Array(0..<80)),
            (ints(0...).tryMap(stopAt82).mapError { _ in Boom() }.zip(ints(0...)).map(\.0), Array(0..<82)),
            (failing(after: 0..<5).zip(ints(0...)).map(\.0), Array(0..<5)),
            (failing(after: 0..<100).zip(ints(0...)).map(\.0), Array(0..<100)),
        ]
        for (pipeline, expected) in cases {
            time.runningTasks {
                let recorder = Recorder<Int, Boom>()
                let token = consumer.consume(Ints(pipeline), into: recorder, in: time)
                time.advance(by: .seconds(1000))
                #expect(recorder.values == expected)
                #expect(recorder.error != nil)
                token.cancel()
            }
        }
    }

    @Test(arguments: SlowConsumer.allCases, 0..<4) func aFailureDoesNotWaitForAJoinToAsk(
        consumer: SlowConsumer, shape: Int
    ) {
        time.runningTasks {
            let (source, other, quiet) = (IntSubject(), IntSubject(), IntSubject())
            let flattened = source.flatMap { _ in ints(0..<100) }
            let pipeline =
                switch shape {
                case 0: Ints(flattened.zip(quiet, +))
                case 1: Ints(flattened.combineLatest(quiet, +))
                case 2: Ints(source.zip(other, +).zip(quiet, +))
                default: Ints(ints(0..<5).merge(with: source).zip(quiet, +))
                }
            let token = consumer.consume(pipeline, into: recorder, in: time)
            time.advance()
            for subject in [source, source, other] { subject.send(0) }
            source.send(completion: .failure(Boom()))
            time.advance(by: .seconds(5))
            #expect(recorder.error == Boom())
            token.cancel()
        }
    }

    @Test func aFailureDoesNotWaitForWorkThatIsStillToStart() {
        time.runningTasks {
            let failure = IntSubject()
            let work = ints(0...).asyncMap(maxConcurrent: 8) { [clock = time.clock] in
                try? await clock.sleep(for: .seconds(0.1))
                return $0
            }
            let token = SlowConsumer.loop.consume(Ints(work.merge(with: failure)), into: recorder, in: time)
            time.advance(by: .seconds(2.5))
            failure.send(completion: .failure(Boom()))
            time.advance(by: .seconds(20))
            #expect(recorder.error != nil)
            token.cancel()
        }
    }

    @Test func aFailureFromAnotherThreadFollowsASequenceThatIsBeingRead() async {
        for _ in 0..<20 {
            let (subject, recorder) = (IntSubject(), Recorder<Int, Boom>())
            let pipeline = subject.prepend(0).flatMap { _ in ints(0..<2000) }
            let reading = Task { await readInALoop(over: Ints(pipeline), into: recorder) }
            await recorder.waitForValues(10)
            subject.send(completion: .failure(Boom()))
            await reading.value
            #expect(recorder.values == Array(0..<2000) && recorder.error != nil)
        }
    }

    @Test func aFailureBesideAChannelLeavesItsJobsThere() {
        time.runningTasks {
            let (jobs, failure) = (filledChannel(0..<100), IntSubject())
            let token = SlowConsumer.loop.consume(Ints(jobs.merge(with: failure)), into: recorder, in: time)
            time.advance()
            failure.send(completion: .failure(Boom()))
            time.advance(by: .seconds(200))
            #expect(recorder.values.count <= 2 && recorder.values + jobs.record().values == Array(0..<100))
            token.cancel()
        }
    }

    @Test func aTimerSkipsTheTicksThatFindItsWorkerBusy() {
        time.runningTasks {
            let runs = RepeatingTimerPublisher(interval: .seconds(10), scheduler: time).asyncMap {
                [read, clock = time.clock] in
                if read.increment() == 1 { try? await clock.sleep(for: .seconds(605)) }
            }.record()
            time.advance(by: .seconds(619))
            #expect(read.value == 1)
            time.advance(by: .seconds(1))
            #expect(read.value == 2)
            runs.cancel()
        }
    }

    @Test func aFailureFollowsWhatASlowConcatMapHasQueued() {
        let subject = IntSubject()
        let recorder = subject.concatMap { Just($0).delay(for: 1, scheduler: time) }.record()
        for value in 0..<5 { subject.send(value) }
        subject.send(completion: .failure(Boom()))
        time.advance(by: .seconds(5))
        #expect(recorder.values == Array(0..<5) && recorder.error == Boom())
    }

    @Test func aBroadcastStartsAfreshAfterAFailure() {
        let source = Deferred { [read] in read.increment() == 1 ? failing(after: [1]) : ints([2, 3]) }
        let recorder = source.broadcast(subscribers: 1).retry(1).record()
        #expect(recorder.values == [1, 2, 3] && recorder.isFinished)
    }
}
