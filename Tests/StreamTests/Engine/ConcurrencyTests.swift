import Dispatch
import Stream
import StreamTesting
import Testing

/// An operator with several inputs or a scheduler. It keeps `token` in a closure, directly or through its upstream.
struct Joint: Sendable, CustomTestStringConvertible {
    let testDescription: String
    let make: @Sendable (Ints, Ints, DispatchQueue) -> Ints

    init(_ name: String, _ make: @escaping @Sendable (Ints, Ints, DispatchQueue) -> any Publisher<Int, Boom>) {
        testDescription = name
        self.make = { make($0, $1, $2).eraseToAnyPublisher() }
    }

    static let all: [Joint] = [
        Joint("merge") { a, b, _ in a.merge(with: b) },
        Joint("zip") { a, b, _ in a.zip(b, +) },
        Joint("combineLatest") { a, b, _ in a.combineLatest(b, +) },
        Joint("withLatestFrom") { a, b, _ in a.withLatestFrom(b) },
        Joint("sample") { a, b, _ in a.sample(on: b) },
        Joint("race") { a, b, _ in a.race(with: b) },
        Joint("flatMap") { a, b, _ in a.flatMap(maxPublishers: .max(3)) { _ in b.prefix(2) } },
        Joint("concatMap") { a, b, _ in a.concatMap { _ in b.prefix(1) } },
        Joint("switchToLatest") { a, b, _ in a.map { _ in b }.switchToLatest() },
        Joint("append") { a, b, _ in a.prefix(20).append(b) },
        Joint("catch, retry") { a, b, _ in a.prefix(5).append(Fail(error: Boom())).retry(3).catch { _ in b } },
        Joint("prefix until") { a, b, _ in a.prefix(untilOutputFrom: b.dropFirst(50)) },
        Joint("drop until") { a, b, _ in a.drop(untilOutputFrom: b) },
        Joint("buffer") { a, _, _ in a.buffer(size: 4, prefetch: .byRequest, whenFull: .dropOldest) },
        Joint("share, first, zip") { a, b, _ in
            let shared = a.share(replay: 1)
            return shared.zip(b.flatMap { _ in shared.first() }, +)
        },
        Joint("receive on") { a, _, queue in a.receive(on: queue) },
        Joint("subscribe on") { a, _, queue in a.subscribe(on: queue) },
        Joint("delay") { a, _, queue in a.delay(for: .microseconds(50), scheduler: queue) },
        Joint("debounce") { a, _, queue in a.debounce(for: .microseconds(5), scheduler: queue) },
        Joint("throttle") { a, _, queue in a.throttle(for: .microseconds(50), scheduler: queue, latest: true) },
        Joint("timeout") { a, _, queue in a.timeout(.milliseconds(2), scheduler: queue) },
        Joint("collect by time") { a, _, queue in a.collect(.byTimeOrCount(queue, .microseconds(200), 3)).map(\.count)
        },
        Joint("retry with a policy") { a, _, queue in
            a.prefix(5).append(Fail(error: Boom())).retry(
                .exponential(initialDelay: 0, maximumRetries: 2), scheduler: queue)
        },
        Joint("asyncMap") { a, _, _ in a.asyncMap(maxConcurrent: 3) { $0 } },
    ]
}

@Suite(.serialized) struct ConcurrencyTests {
    /// Two threads send, one requests, and one ends the stream in one of three ways.
    @Test(arguments: Joint.all) func survivesRacesAndFreesEverything(joint: Joint) async {
        for round in 0..<12 {
            let (a, b) = (IntSubject(), IntSubject())
            let (inside, faults, received, freed, ended) = (Locked(0), Locked(0), Locked(0), Locked(0), Locked(0))
            let subscription = Locked<(any Subscription)?>(nil)
            do {
                let (upstreamToken, subscriberToken) = (Token { freed.increment() }, Token { freed.increment() })
                let first = a.map { value in withExtendedLifetime(upstreamToken) { value } }.eraseToAnyPublisher()
                joint.make(first, b.eraseToAnyPublisher(), DispatchQueue(label: "race", attributes: .concurrent))
                    .subscribe(
                        AnySubscriber {
                            subscription.exchange($0)
                        } receiveValue: { _ in
                            if inside.increment() != 1 || ended.value > 0 || received.increment() > 100 {
                                faults.increment()
                            }
                            inside.increment(by: -1)
                            return withExtendedLifetime(subscriberToken) { .none }
                        } receiveCompletion: { _ in
                            if inside.value != 0 || ended.increment() != 1 { faults.increment() }
                        })
            }
            await onThreads(4) { thread in
                for value in 0..<100 {
                    switch thread {
                    case 0, 1: [a, b][thread].send(value)
                    case 2: subscription.value?.request(.max(1))
                    default: [a, b][value % 2].send(value)
                    }
                }
                guard thread == 3 else { return }
                if round % 3 == 0 { return subscription.value?.cancel() ?? () }
                for subject in [a, b] { subject.send(completion: round % 3 == 1 ? .finished : .failure(Boom())) }
            }
            subscription.value?.cancel()
            #expect(await eventually { freed.value == 2 })
            #expect(faults.value == 0)
        }
    }

    @Test func fourSendersNeverOverlapAndLoseNothing() async {
        let subjects = [IntSubject(), IntSubject()]
        nonisolated(unsafe) var received: [Int] = []
        let token = subjects[0].merge(with: subjects[1]).map { $0 }.sink { _ in
        } receiveValue: {
            received.append($0)
        }
        await onThreads(4) { thread in for value in 0..<20_000 { subjects[thread % 2].send(value * 4 + thread) } }
        for thread in 0..<4 { #expect(received.filter { $0 % 4 == thread }.map { $0 / 4 } == Array(0..<20_000)) }
        token.cancel()
    }

    @Test func sendHasDeliveredWhenItReturns() async {
        let subject = PassthroughSubject<Locked<Bool>, Never>()
        let token = subject.sink { $0.exchange(true) }
        let late = Locked(0)
        await onThreads(4) { _ in
            for _ in 0..<5000 {
                let isDelivered = Locked(false)
                subject.send(isDelivered)
                if !isDelivered.value { late.increment() }
            }
        }
        #expect(late.value == 0)
        token.cancel()
    }

    @Test(arguments: [2, 3]) func cyclesOfSubjectsCompleteWithoutPilingUp(size: Int) async {
        let subjects = (0..<size).map { _ in PassthroughSubject<Bool, Never>() }
        let (waiting, peak, arrived) = (Locked(0), Locked(0), Locked(0))
        let tokens = (0..<size).map { index in
            subjects[index].sink { isForwarded in
                if isForwarded {
                    waiting.increment(by: -1)
                    arrived.increment()
                } else {
                    let count = waiting.increment()
                    peak.withLock { $0 = max($0, count) }
                    subjects[(index + 1) % size].send(true)
                }
            }
        }
        await onThreads(size) { thread in for _ in 0..<20_000 { subjects[thread].send(false) } }
        #expect(arrived.value == size * 20_000)
        #expect(peak.value <= 2 * size)
        withExtendedLifetime(tokens) {}
    }

    @Test func cancelRequestAndReadsNeverWaitForADelivery() async {
        let subject = CurrentValueSubject<Int, Never>(0)
        let (entered, proceed) = (DispatchSemaphore(value: 0), DispatchSemaphore(value: 0))
        let recorder = subject.merge(with: Empty()).handleEvents(receiveOutput: {
            guard $0 == 1 else { return }
            entered.signal()
            proceed.wait()
        }).record()
        let seen = Locked(0)
        await onThreads(2) { thread in
            guard thread == 1 else { return subject.send(1) }
            entered.wait()
            recorder.request(.max(1))
            recorder.cancel()
            seen.exchange(subject.value)
            proceed.signal()
        }
        subject.send(2)
        #expect(seen.value == 1)
        #expect(!recorder.values.contains(2))
    }

    @Test func sendingToASchedulerNeverWaitsForTheSubscriber() async {
        let subject = PassthroughSubject<Int, Never>()
        let proceed = DispatchSemaphore(value: 0)
        let recorder = subject.receive(on: DispatchQueue(label: "slow")).handleEvents(receiveOutput: {
            if $0 == 0 { proceed.wait() }
        }).record()
        for value in 0..<1000 { subject.send(value) }
        proceed.signal()
        #expect(await recorder.waitForValues(1000) == Array(0..<1000))
    }

    @Test func workQueuedAfterASendRunsAfterItsDelivery() async {
        let (subject, queue) = (PassthroughSubject<Int, Never>(), DispatchQueue(label: "ordered"))
        let (last, late) = (Locked(-1), Locked(0))
        let token = subject.receive(on: queue).sink { last.exchange($0) }
        await onThreads(1) { _ in
            for value in 0..<20_000 {
                subject.send(value)
                queue.async { if last.value < value { late.increment() } }
            }
            queue.sync {}
        }
        #expect(late.value == 0)
        token.cancel()
    }

    @Test func completionNeverOvertakesOnAConcurrentQueue() async {
        for _ in 0..<500 {
            let recorder = Just(1).receive(on: DispatchQueue.global()).record()
            await recorder.waitForCompletion()
            #expect(recorder.events == [.value(1), .completion(.finished)])
        }
    }

    @Test func stateEndsOnTheNewestFromEveryThread() async {
        let subject = CurrentValueSubject<Int, Never>(0)
        let recorders = Locked<[Recorder<Int, Never>]>([])
        await onThreads(4) { thread in
            for value in 0..<500 {
                subject.send(value * 4 + thread)
                if value % 50 == 0 { recorders.append(subject.record()) }
            }
        }
        #expect(
            recorders.value.allSatisfy {
                $0.values.last == subject.value && Set($0.values).count >= $0.values.count - 1
            })
    }

    @Test func cancellingATaskRacesASendCleanly() async {
        let subject = PassthroughSubject<Int, Never>()
        let (freed, sender) = (Locked(0), DispatchQueue(label: "sender"))
        for round in 0..<10_000 {
            let task = Task { [token = Token { freed.increment() }] in
                try await subject.map { value in withExtendedLifetime(token) { value } }.firstValue()
            }
            sender.async { subject.send(round) }
            if round % 2 == 0 { await Task.yield() }
            task.cancel()
            if case .failure(let error) = await task.result { #expect(error is CancellationError) }
        }
        #expect(await eventually { freed.value == 10_000 })
    }
}
