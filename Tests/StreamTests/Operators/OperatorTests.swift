import Dispatch
import Stream
import StreamTesting
import Testing

@Suite struct OperatorTests {
    let source = Manual()
    let other = Manual()

    @Test func reductionsGiveTheirResults() {
        let numbers = [3, 1, 4, 1].publisher
        #expect(numbers.min().record().values == [1] && numbers.max().record().values == [4])
        #expect(numbers.tryMin(by: >).record().values == [4] && numbers.count().record().values == [4])
        #expect(numbers.contains(4).record().values == [true] && numbers.contains { $0 > 4 }.record().values == [false])
        #expect(
            numbers.allSatisfy { $0 > 1 }.record().values == [false]
                && numbers.collect().record().values == [[3, 1, 4, 1]])
        #expect(numbers.first { $0 < 3 }.record().values == [1] && numbers.last { $0 > 1 }.record().values == [4])
        #expect(
            numbers.output(at: 2).record().values == [4] && numbers.output(in: 2...Int.max).record().values == [4, 1])
        #expect(numbers.output(in: ...Int.max).record().values == [3, 1, 4, 1])
        #expect([Int?.none].publisher.first().record().values == [nil])
        #expect(Empty<Int, Never>().max().record().events == [.completion(.finished)])
    }

    @Test func aReductionAsksForEverythingAndItsResultWaits() {
        let recorder = source.reduce(0, +).record(demand: .none)
        source.send(1, 2)
        source.send(completion: .finished)
        #expect(source.requests.value == [.unlimited] && recorder.events == [])
        recorder.request(.max(1))
        #expect(recorder.events == [.value(3), .completion(.finished)])
    }

    @Test func throwingCancelsTheUpstreamAndFailsOnce() {
        let twins: [(Manual) -> AnyPublisher<Int, any Error>] = [
            { $0.tryMap { _ -> Int in throw Boom() }.eraseToAnyPublisher() },
            { $0.tryFilter { _ in throw Boom() }.eraseToAnyPublisher() },
            { $0.tryScan(0) { _, _ in throw Boom() }.eraseToAnyPublisher() },
            { $0.tryReduce(0) { _, _ in throw Boom() }.eraseToAnyPublisher() },
            { $0.tryLast { _ in throw Boom() }.eraseToAnyPublisher() },
        ]
        for twin in twins {
            let source = Manual()
            let recorder = twin(source).record()
            source.send(1, 2)
            source.send(completion: .finished)
            #expect(recorder.events.count == 1 && recorder.error is Boom && source.cancels.value == 1)
        }
    }

    @Test func prefixFinishesRightAfterItsLastValue() {
        let recorder = source.prefix(2).record(demand: .max(5))
        source.send(1, 2)
        #expect(source.requests.value == [.max(5)] && source.isCancelled && recorder.isFinished)
        #expect(other.prefix(0).record().events == [.completion(.finished)] && other.isCancelled)
    }

    @Test func demandIsScaledAndToppedUp() {
        _ = source.dropFirst(2).record(demand: .max(3))
        source.send(1, 2)
        #expect(source.requests.value == [.max(5)])
        _ = other.collect(3).record(demand: .max(2), demandPerValue: .max(1))
        other.send(1, 2, 3)
        #expect(other.requests.value == [.max(6), .max(3)])
    }

    @Test func replacementsWaitForDemandWithoutAskingForMore() {
        let (empty, failed) = (
            source.replaceEmpty(with: 1).record(demand: .none), other.replaceError(with: 2).record(demand: .none)
        )
        source.send(completion: .finished)
        other.send(completion: .failure(Boom()))
        #expect(source.demand == .none && empty.events == [] && failed.events == [])
        empty.request(.max(1))
        failed.request(.max(1))
        #expect(empty.values == [1] && failed.values == [2] && empty.isFinished && failed.isFinished)
    }

    @Test func theNextUpstreamGetsTheUnmetDemand() {
        let recorder = source.catch { [other] _ in other }.record(demand: .max(3))
        source.send(1)
        #expect(!other.isSubscribed)
        source.send(completion: .failure(Boom()))
        #expect(other.requests.value == [.max(2)])
        recorder.cancel()
        #expect(other.isCancelled)
    }

    @Test func aCancelInsideTheCatchHandlerIsKept() {
        let recorder = Recorder<Int, Boom>()
        source.catch { [other] _ in
            recorder.cancel()
            return other
        }.subscribe(recorder)
        source.send(completion: .failure(Boom()))
        #expect(!other.isSubscribed)
    }

    @Test func unrequestedValuesAreHeldAndNeverTrap() {
        let operators: [(Manual) -> Ints] = [
            { $0.retry(1).eraseToAnyPublisher() }, { $0.merge(with: Empty()).eraseToAnyPublisher() },
            { $0.zip(ints(0...)) { value, _ in value }.eraseToAnyPublisher() },
            { $0.receive(on: ImmediateScheduler.shared).eraseToAnyPublisher() },
            { Just($0).switchToLatest().eraseToAnyPublisher() },
        ]
        for make in operators {
            let source = Manual()
            let recorder = make(source).record(demand: .max(1))
            source.send(1, 2, 3)
            #expect(recorder.values == [1])
            recorder.request(.max(2))
            #expect(recorder.values == [1, 2, 3])
        }
    }

    @Test func aFailureCancelsEverySibling() {
        let joins: [(Manual, Manual) -> Ints] = [
            { $0.merge(with: $1).eraseToAnyPublisher() }, { $0.zip($1, +).eraseToAnyPublisher() },
            { $0.combineLatest($1, +).eraseToAnyPublisher() }, { $1.withLatestFrom($0).eraseToAnyPublisher() },
            { inner, outer in outer.prepend(0).flatMap { _ in inner }.eraseToAnyPublisher() },
            { inner, outer in outer.prepend(0).flatMapLatest { _ in inner }.eraseToAnyPublisher() },
        ]
        for join in joins {
            let (failing, sibling) = (Manual(), Manual())
            let recorder = join(failing, sibling).record()
            failing.send(completion: .failure(Boom()))
            sibling.send(completion: .failure(Boom()))
            #expect(recorder.events == [.completion(.failure(Boom()))] && sibling.cancels.value == 1)
        }
    }

    @Test func mergeWidensAndKeepsReentrantValuesThatDemandCovers() {
        let (a, b) = (IntSubject(), IntSubject())
        let widened: Publishers.Merge3<IntSubject, Ints, Empty<Int, Boom>> = a.merge(with: b.eraseToAnyPublisher())
            .merge(with: Empty())
        let recorder = widened.handleEvents(receiveOutput: { if $0 == 0 { for value in 1...5 { b.send(value) } } })
            .record(demand: .max(3))
        a.send(0)
        recorder.request(.max(9))
        #expect(recorder.values == [0, 1, 2, 3])
    }

    @Test func mergeReturnsNoDemandToASourceThatHasItAll() {
        _ = source.merge(with: other).record()
        source.send(1, 2)
        #expect(source.requests.value == [.unlimited])
    }

    @Test func combineLatestEndsOnTheNewestBehindAPrepend() {
        let (a, b) = (IntSubject(), CurrentValueSubject<Int, Boom>(0))
        let recorder = a.prepend(0).combineLatest(b, +).record(demand: .max(1))
        for value in 1...100 { a.send(value) }
        b.send(1000)
        recorder.request(.max(5))
        #expect(recorder.values == [0, 1100])
    }

    @Test func aFullBufferFollowsItsStrategy() {
        func drained(_ strategy: Publishers.BufferingStrategy<Boom>) -> [Subscribers.Event<Int, Boom>] {
            let recorder = ints(1...5).buffer(size: 3, prefetch: .byRequest, whenFull: strategy).record(demand: .none)
            recorder.request(.max(3))
            return recorder.events
        }
        #expect(drained(.dropNewest) == [.value(1), .value(2), .value(3), .completion(.finished)])
        #expect(drained(.dropOldest) == [.value(3), .value(4), .value(5), .completion(.finished)])
        #expect(drained(.customError { Boom() }) == [.completion(.failure(Boom()))])

        let recorder = source.buffer(size: 2, prefetch: .keepFull, whenFull: .dropNewest).record(demand: .none)
        source.send(1, 2)
        recorder.request(.max(1))
        #expect(source.requests.value == [.max(2), .max(1)])
    }

    @Test func shareConnectsOnceAndReplaysOnlyWhatIsCurrent() {
        let (subject, connections) = (IntSubject(), Locked(0))
        let shared = subject.handleEvents(receiveSubscription: { _ in connections.increment() }).share(replay: 1)
        let first = shared.record()
        subject.send(1)
        let second = shared.record()
        first.cancel()
        first.cancel()
        subject.send(2)
        second.cancel()
        #expect(second.values == [1, 2] && connections.value == 1)
        let third = shared.record()
        subject.send(3)
        subject.send(completion: .finished)
        #expect(third.values == [3] && shared.record().events == third.events && connections.value == 2)

        let plain = ints(1...2).share()
        #expect(plain.record().values == [1, 2] && plain.record().events == [.completion(.finished)])
    }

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

    @Test func multicastWaitsForItsConnections() {
        let made = Locked(0)
        let multicast = source.multicast {
            made.increment()
            return IntSubject()
        }
        #expect(made.value == 0)
        let (first, second) = (multicast.record(), multicast.record())
        #expect(!source.isSubscribed)
        let connection = multicast.connect()
        source.send(1)
        connection.cancel()
        #expect(made.value == 1 && first.values == [1] && second.values == [1] && source.isCancelled)
    }

    @Test func signalsFromAnotherPublisherGateTheStream() {
        let (values, signals) = (IntSubject(), IntSubject())
        let (before, after) = (
            values.prefix(untilOutputFrom: signals).record(), values.drop(untilOutputFrom: signals).record()
        )
        let (sampled, latest, raced) = (
            values.sample(on: signals).record(), values.withLatestFrom(signals).record(),
            signals.race(with: values).record()
        )
        values.send(1)
        values.send(2)
        signals.send(8)
        signals.send(9)
        values.send(3)
        #expect(before.values == [1, 2] && before.isFinished && after.values == [3])
        #expect(sampled.values == [2] && latest.values == [9] && raced.values == [1, 2, 3])
    }

    @Test func printWritesEachSignal() {
        struct Log: TextOutputStream {
            let lines = Locked<[String]>([])
            func write(_ string: String) { lines.append(string) }
        }
        let log = Log()
        _ = Just(1).print("p", to: log).record(demand: .max(2))
        #expect(
            log.lines.value.dropFirst() == [
                "p: request max: (2)\n", "p: receive value: (1)\n", "p: receive finished\n",
            ])
    }

    @Test func prefixStopsAtItsCountWhenTheSourceNestsItsSends() {
        let recorder = source.prefix(1).handleEvents(receiveOutput: { [source] in if $0 == 1 { source.send(2) } })
            .record()
        source.send(1)
        #expect(recorder.events == [.value(1), .completion(.finished)])
    }

    @Test func aBufferOfNoSizePassesDemandOn() {
        let recorder = ints(1...3).buffer(size: 0, prefetch: .keepFull, whenFull: .dropNewest).record(demand: .none)
        recorder.request(.max(2))
        #expect(recorder.events == [.value(1), .value(2)])
    }

    @Test func innerPublishersJoinAnUpstreamWhicheverOfThemCanFail() {
        func outcome<P: Publisher>(_ publisher: P) -> String {
            let recorder = publisher.record()
            return "\(recorder.values) \(P.Failure.self)\(recorder.isFinished ? "" : " failed")"
        }
        let (safe, risky) = ([1, 2].publisher, failing(after: [1, 2]))
        let expected = ["[1, 2] Never", "[1] Boom failed", "[1, 2] Boom failed", "[1, 2] Boom failed"]
        let concatenated = [
            outcome(safe.concatMap { Just($0) }), outcome(safe.concatMap { failing(after: [$0]) }),
            outcome(risky.concatMap { Just($0) }), outcome(risky.concatMap { ints([$0]) }),
        ]
        let latest = [
            outcome(safe.flatMapLatest { Just($0) }), outcome(safe.flatMapLatest { failing(after: [$0]) }),
            outcome(risky.flatMapLatest { Just($0) }), outcome(risky.flatMapLatest { ints([$0]) }),
        ]
        let merged = [
            outcome(safe.flatMap { Just($0) }), outcome(safe.flatMap { failing(after: [$0]) }),
            outcome(risky.flatMap { Just($0) }), outcome(risky.flatMap { ints([$0]) }),
        ]
        let switched = [
            outcome(safe.map { Just($0) }.switchToLatest()),
            outcome(safe.map { failing(after: [$0]) }.switchToLatest()),
            outcome(risky.map { Just($0) }.switchToLatest()), outcome(risky.map { ints([$0]) }.switchToLatest()),
        ]
        for outcomes in [concatenated, latest, merged, switched] { #expect(outcomes == expected) }
    }

    @Test func cancellingWithLatestFromCancelsBothSources() {
        source.withLatestFrom(other).record().cancel()
        #expect(source.isCancelled && other.isCancelled)
    }
}
