import Dispatch
import Stream
import StreamTesting
import Testing

@Suite(.serialized) struct ConcurrencyTests {
    /// Two threads send, one requests and takes reports, and one ends the stream in one of three ways.
    @Test(arguments: Joint.all) func survivesRacesAndFreesEverything(joint: Joint) async {
        for round in 0..<12 {
            let (a, b) = (IntSubject(), IntSubject())
            let (inside, faults, received, freed, ended) = (Locked(0), Locked(0), Locked(0), Locked(0), Locked(0))
            let (subscription, monitor) = (Locked<(any Subscription)?>(nil), PipelineMonitor())
            do {
                let (upstreamToken, subscriberToken) = (Token { freed.increment() }, Token { freed.increment() })
                let first = a.map { value in withExtendedLifetime(upstreamToken) { value } }.eraseToAnyPublisher()
                joint.make(first, b.eraseToAnyPublisher(), DispatchQueue(label: "race", attributes: .concurrent))
                    .monitor("end", in: monitor)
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
                    case 2:
                        subscription.value?.request(.max(1))
                        if value % 10 == 0 { #expect(monitor.report().hasPrefix("end: ")) }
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

    enum Ending: CaseIterable { case cancel, finish, failure }

    /// The subjects and the subscription outlive the stream, and must hold on to nothing.
    @Test(arguments: Joint.all, Ending.allCases) func eachEndingFreesEverything(joint: Joint, ending: Ending) async {
        let (a, b, freed) = (IntSubject(), IntSubject(), Locked(0))
        func watched(_ source: some Publisher<Int, Boom>) -> Ints {
            source.map { [token = Token { freed.increment() }] value in withExtendedLifetime(token) { value } }
                .eraseToAnyPublisher()
        }
        let recorder = watched(joint.make(watched(a), watched(b), DispatchQueue(label: "release"))).record()
        for subject in [a, b, a] { subject.send(1) }
        switch ending {
        case .cancel: recorder.cancel()
        case .finish: for subject in [a, b] { subject.send(completion: .finished) }
        case .failure: for subject in [a, b] { subject.send(completion: .failure(Boom())) }
        }
        #expect(await eventually { freed.value == 3 })
        withExtendedLifetime((a, b, recorder)) {}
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

    @Test func awaitingAFutureRacesItsPromiseCleanly() async {
        let queue = DispatchQueue(label: "promises")
        for round in 0..<2000 {
            let future = Future<[Int], Never> { promise in queue.async { promise(.success([round])) } }
            #expect(await future.value == [round])
        }
    }

    /// A quarter of the rounds cancel before the task has asked. In the rest, its request sets off a send and a cancel.
    @Test(arguments: [false, true]) func cancellingATaskRacesASendCleanly(iterates: Bool) async {
        let subject = PassthroughSubject<Int, Never>()
        let (freed, sender, canceller) = (Locked(0), DispatchQueue(label: "sender"), DispatchQueue(label: "canceller"))
        for round in 0..<10_000 {
            let (cancel, isFirstRequest) = (CurrentValueSubject<Bool, Never>(round % 4 == 0), Locked(true))
            let task = Task { [token = Token { freed.increment() }] in
                let source = subject.handleEvents(receiveRequest: { _ in
                    guard withExtendedLifetime(token, { isFirstRequest.exchange(false) }) else { return }
                    let moves: [@Sendable () -> Void] = [
                        { sender.async { subject.send(round) } }, { canceller.async { cancel.send(true) } },
                    ]
                    for move in round % 2 == 0 ? moves : moves.reversed() { move() }
                })
                guard iterates else { return try await source.firstValue().map { [$0] } ?? [] }
                var values: [Int] = []
                for await value in source.values { values.append(value) }
                return values
            }
            let link = cancel.sink { if $0 { task.cancel() } }
            switch await task.result {
            case .success(let values): #expect(values == [round] || iterates && values.isEmpty)
            case .failure(let error): #expect(error is CancellationError)
            }
            await withCheckedContinuation { done in sender.async { done.resume() } }
            link.cancel()
        }
        #expect(await eventually { freed.value == 10_000 })
    }
}
