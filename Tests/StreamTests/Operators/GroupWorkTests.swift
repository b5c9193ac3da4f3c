import Stream
import StreamTesting
import Testing

/// Groups whose consumers are slow, fail, or come one after another.
@Suite struct GroupWorkTests {
    let time = VirtualScheduler()

    @Test(arguments: SlowConsumer.allCases) func aKeyedJoinIsTheSameUnderEveryConsumer(consumer: SlowConsumer) {
        // Each key has a quote, which is odd, and then a trade.
        let joined: (Ints) -> Ints = { feed in
            Ints(
                feed.grouped { $0 / 2 % 4 }.flatMap { g in
                    g.filter { $0 % 2 == 0 }.withLatestFrom(g.filter { $0 % 2 == 1 }) { $0 * 1000 + $1 }
                })
        }
        time.runningTasks {
            let recorder = Recorder<Int, Boom>()
            let token = consumer.consume(joined(Ints(filledChannel(0..<400))), into: recorder, in: time)
            time.advance(by: .seconds(1000))
            #expect(recorder.values == joined(ints(0..<400)).record().values && recorder.values.count == 196)
            token.cancel()
        }
    }

    @Test func aJobThatThrowsInAGroupLosesNoOther() {
        time.runningTasks {
            let recorder = filledChannel(0..<200).mapError { $0 as any Error }.grouped { $0 % 2 }.flatMap { group in
                group.tryAsyncMap { if $0 == 6 { throw Boom() } else { $0 } }.retry(3)
            }.record()
            time.advance()
            #expect(recorder.values.sorted() == (0..<200).filter { $0 != 6 } && recorder.isFinished)
        }
    }

    @Test(arguments: 0..<4) func aRetryAfterAFanOutSkipsNoJobAndCommitsNonePastIt(shape: Int) {
        time.runningTasks {
            let (done, hasThrown, commits) = (Locked(Set<Int>()), Locked(false), Locked(0))
            let jobs = filledChannel(0..<12).acknowledged(maxInFlight: 8) { last in
                commits.increment()
                #expect(done.value.isSuperset(of: 0...last))
            }
            let work: @Sendable (Delivery<Int>) throws -> Int = { job in
                if job.value == 2, !hasThrown.exchange(true) { throw Boom() }
                done.withLock { _ = $0.insert(job.value) }
                job.acknowledge()
                return job.value
            }
            let groups = jobs.grouped { $0.value % 4 }
            let pipeline =
                switch shape {
                case 0: groups.flatMap { $0.tryAsyncMap(work) }.eraseToAnyPublisher()
                case 1: groups.flatMap { $0.tryMap(work) }.eraseToAnyPublisher()
                case 2: jobs.broadcast(subscribers: 1).tryMap(work).eraseToAnyPublisher()
                default: jobs.broadcast(subscribers: 1).tryAsyncMap(work).eraseToAnyPublisher()
                }
            let recorder = pipeline.retry(1).record()
            time.advance(by: .seconds(1))
            #expect(done.value == Set(0..<12) && commits.value > 0 && recorder.isFinished)
        }
    }

    @Test(arguments: SlowConsumer.allCases, 0..<3) func aFailureFollowsTheWorkInItsGroups(
        consumer: SlowConsumer, shape: Int
    ) {
        time.runningTasks {
            let (recorder, clock) = (Recorder<Int, Boom>(), time.clock)
            let work: @Sendable (Int) async -> Int = { job in
                try? await clock.sleep(for: .seconds(job % 3 + 1))
                return job
            }
            let results = failing(after: 0..<100).grouped { $0 % 3 }.flatMap { group in
                switch shape {
                case 0: Ints(group.asyncMap(work))
                case 1: Ints(group.concatMap { job in TaskPublisher { await work(job) } })
                default: Ints(group.prefix(5))
                }
            }
            let token = consumer.consume(Ints(results), into: recorder, in: time)
            time.advance(by: .seconds(1000))
            #expect(recorder.values.sorted() == Array(0..<100) && recorder.error == Boom())
            token.cancel()
        }
    }

    @Test func aFailureDoesNotWaitForAGroupThatWaitsForSomethingElse() {
        let silence = IntSubject()
        let recorder = failing(after: 0..<50).grouped { _ in 0 }.flatMap { $0.zip(silence) }.record()
        #expect(recorder.error == Boom())
    }

    @Test(arguments: SlowConsumer.allCases) func aSourceThatIsHeldBackMakesNoGroupIdle(consumer: SlowConsumer) {
        time.runningTasks {
            let (recorder, groupCount) = (Recorder<Int, Boom>(), Locked(0))
            let groups = filledChannel(0..<900).grouped(idleTimeout: .seconds(0.3), scheduler: time) { $0 % 3 }
            let counts = groups.flatMap { group in
                groupCount.increment()
                return group.scan(0) { count, _ in count + 1 }
            }
            let token = consumer.consume(Ints(counts), into: recorder, in: time)
            time.advance(by: .seconds(1000))
            #expect(groupCount.value == 3 && recorder.values.max() == 300 && recorder.isFinished)
            token.cancel()
        }
    }

    @Test func aBusyKeyOfASubjectDoesNotKeepOthersOpen() {
        time.runningTasks {
            let (source, clock) = (IntSubject(), time.clock)
            let counts = source.grouped(idleTimeout: .seconds(1), scheduler: time) { $0 }.flatMap { group in
                group.asyncMap { if $0 == 1 { try? await clock.sleep(for: .seconds(1)) } }.count()
            }.record()
            for key in [2] + Array(repeating: 1, count: 100) { source.send(key) }
            time.advance(by: .seconds(1.1))
            #expect(counts.values == [1])
            counts.cancel()
        }
    }

    @Test func noGroupFinishesWhileAFailureWaits() {
        time.runningTasks {
            let clock = time.clock
            let counts = failing(after: [1, 2]).grouped(idleTimeout: .seconds(1), scheduler: time) { $0 }.flatMap {
                group in
                group.asyncMap { if $0 == 1 { try? await clock.sleep(for: .seconds(5)) } }.count()
            }.record()
            time.advance(by: .seconds(10))
            #expect(counts.values.isEmpty && counts.error == Boom())
        }
    }

    @Test func aFailureDoesNotWaitForInnerPublishersThatNeverEnd() {
        let groups = failing(after: [1]).grouped { $0 }
        #expect(groups.flatMap { $0.flatMap(maxPublishers: .max(4)) { _ in IntSubject() } }.record().error == Boom())
    }

    @Test(arguments: [1, 2]) func fewerSlotsThanKeysStillFinish(slots: Int) {
        let groups = ints(0..<1000).grouped { $0 % 5 }
        let recorders = [groups.flatMap(maxPublishers: .max(slots)) { $0 }.record(), groups.concatMap { $0 }.record()]
        for recorder in recorders { #expect(recorder.values.sorted() == Array(0..<1000) && recorder.isFinished) }
    }

    @Test func pastAMillionWaitingValuesTheStreamFails() {
        let recorder = ints(0...).grouped(whenUnclaimed: { _ in Boom() }) { $0 == 0 }.concatMap { $0 }.record()
        #expect(recorder.values == [0] && recorder.error == Boom())
    }

    @Test(arguments: 0..<4) func aKeysNextGroupStartsOnceTheLastIsWorkedOff(shape: Int) {
        let (running, jobs, clock) = (Locked(0), IntSubject(), time.clock)
        let work: @Sendable (Int) async -> Int = { job in
            #expect(running.increment() == 1)
            try? await clock.sleep(for: .seconds(10))
            running.increment(by: -1)
            return job
        }
        time.runningTasks {
            let recorder = jobs.grouped(idleTimeout: .seconds(1), scheduler: time) { _ in 0 }.flatMap { [time] group in
                switch shape {
                case 0: Ints(group.asyncMap(maxConcurrent: 4, orderedBy: { _ in 0 }, work))
                case 1: Ints(group.collect(.byTimeOrCount(time, 5, 3)).asyncMap { await work($0[0]) })
                case 2: Ints(group.collect(3).concatMap { batch in TaskPublisher { await work(batch[0]) } })
                default: Ints(group.buffer(size: 9, prefetch: .keepFull, whenFull: .dropNewest).asyncMap(work))
                }
            }.reduce(0) { count, _ in count + 1 }.record()
            for job in 0..<3 {
                jobs.send(job)
                time.advance(by: .seconds(job == 0 ? 2 : 20))
            }
            jobs.send(completion: .finished)
            time.advance(by: .seconds(100))
            #expect(recorder.values == [3])
        }
    }

    @Test func aPointInAGroupShowsThatGroupAlone() {
        let (monitor, subject) = (PipelineMonitor(scheduler: time), IntSubject())
        let recorder = subject.grouped { $0 }.flatMap { [time] group in
            group.concatMap { Just($0).delay(for: $0 == 0 ? 0 : 100, scheduler: time) }.monitor(
                "key \(group.key)", in: monitor)
        }.record()
        for value in [0, 1, 1, 1] { subject.send(value) }
        time.advance()
        #expect(monitor["key 0"]?.heldCount == 0 && monitor["key 1"]?.heldCount == 3)
        recorder.cancel()
    }
}
