import Stream
import StreamTesting
import Testing

@Suite struct SubjectTests {
    class Base: ObservableObject {
        @Published var level = 0
    }

    final class Derived: Base {
        @Published var name = ""
    }

    @Test func passthroughDropsPerSubscriberAndRemembersItsCompletion() {
        let subject = IntSubject()
        let (slow, fast) = (subject.record(demand: .max(1)), subject.record())
        for value in 1...2 { subject.send(value) }
        subject.send(completion: .failure(Boom()))
        subject.send(3)
        #expect(slow.events == [.value(1), .completion(.failure(Boom()))])
        #expect(fast.values == [1, 2])
        #expect(subject.record(demand: .none).events == [.completion(.failure(Boom()))])
    }

    @Test func anUpstreamIsAskedOnceThereIsDemandAndCancelledWithTheSubject() {
        let source = Manual()
        do {
            let subject = IntSubject()
            subject.send(subscription: source)
            let recorder = subject.record(demand: .none)
            #expect(source.demand == .none)
            recorder.request(.max(1))
            #expect(source.requests.value == [.unlimited])
            recorder.cancel()
        }
        #expect(source.isCancelled)
    }

    @Test func reentrantSendsAreQueuedAndNotSeenByLaterSubscribers() {
        let subject = PassthroughSubject<Int, Never>()
        var log: [String] = []
        var late: Recorder<Int, Never>?
        let token = subject.sink {
            log.append("in \($0)")
            if $0 == 1 {
                subject.send(2)
                late = subject.record()
                subject.send(3)
            }
            log.append("out")
        }
        subject.send(1)
        #expect(log == ["in 1", "out", "in 2", "out", "in 3", "out"])
        #expect(late?.values == [3])
        token.cancel()
    }

    @Test func currentValueSkipsOnlyWithoutDemandAndEndsOnTheNewest() {
        let subject = CurrentValueSubject<Int, Never>(0)
        let recorder = subject.record(demand: .max(2))
        for value in 1...4 { subject.value = value }
        subject.send(completion: .finished)
        recorder.request(.max(5))
        #expect(recorder.events == [.value(0), .value(1), .value(4), .completion(.finished)])
        subject.send(5)
        #expect(subject.value == 4)
        subject.value = 6
        #expect(subject.value == 6 && subject.record().events == [.completion(.finished)])
    }

    @Test func subscribingInsideADeliveryGivesTheNewestAtOnce() {
        let subject = CurrentValueSubject<Int?, Never>(nil)
        var inner: Recorder<Int?, Never>?
        let token = subject.sink {
            guard $0 == 1 else { return }
            for value in 2...3 { subject.send(value) }
            inner = subject.record()
            #expect(subject.value == 3 && inner?.values == [3])
        }
        #expect(subject.record().values == [nil])
        subject.send(1)
        #expect(inner?.values == [3])
        token.cancel()
    }

    @Test func replayKeepsTheNewestAndPutsAFailureAfterThem() {
        let subject = ReplaySubject<Int, Boom>(bufferSize: 2)
        for value in 1...3 { subject.send(value) }
        subject.send(completion: .failure(Boom()))
        let recorder = subject.record(demand: .max(1))
        #expect(recorder.events == [.value(2)])
        recorder.request(.max(1))
        #expect(recorder.events == [.value(2), .value(3), .completion(.failure(Boom()))])
    }

    @Test func publishedSendsBeforeTheChangeAndDidSetAfter() {
        let model = Derived()
        var log: [String] = []
        let tokens = [
            model.objectWillChange.sink { log.append("will \(model.level)") },
            model.$level.dropFirst().sink { log.append("new \($0) old \(model.level)") },
            model.$level.didSet.dropFirst().sink { log.append("did \($0) \(model.level)") },
        ]
        model.level = 1
        model.name = "x"
        #expect(log == ["will 0", "new 1 old 0", "did 1 1", "will 1"])
        #expect(model.objectWillChange === model.objectWillChange)
        for token in tokens { token.cancel() }
    }

    @Test func aSetInsideThePublishedSinkWins() {
        let model = Base()
        let recorder = model.$level.record()
        let token = model.$level.sink {
            guard $0 > 10 else { return }
            model.level = 10
            #expect(model.level == 10)
        }
        model.level = 99
        #expect(model.level == 10 && recorder.values == [0, 99, 10])
        token.cancel()
    }

    @Test func assignToPublishedLivesAsLongAsTheObject() {
        let source = Manual()
        var model: Base? = Base()
        source.replaceError(with: 0).assign(to: &model!.$level)
        let (changes, levels) = (model!.objectWillChange.record(), model!.$level.record())
        source.send(4)
        #expect(model?.level == 4 && changes.values.count == 1)
        model = nil
        #expect(source.isCancelled && levels.completion == nil)
    }

    @Test func aSinkRemembersAnEarlyCancelAndFreesItsClosuresOutsideAnyLock() {
        let (source, subject) = (Manual(), IntSubject())
        let heard = subject.record()
        let sink = Subscribers.Sink<Int, Boom> { _ in
        } receiveValue: { [token = Token { subject.send(1) }] _ in
            withExtendedLifetime(token) {}
        }
        sink.cancel()
        #expect(heard.values == [1])
        source.subscribe(sink)
        #expect(source.isCancelled && source.demand == .none)

        let token = subject.map { [token = Token { subject.send(2) }] value in withExtendedLifetime(token) { value } }
            .sink { _ in
            } receiveValue: { _ in
            }
        token.cancel()
        #expect(heard.values == [1, 2])
    }

    @Test func assignHoldsItsObjectUnlessWeak() {
        let subject = PassthroughSubject<Int, Never>()
        var (strong, unheld): (Base?, Base?) = (Base(), Base())
        weak let watchedStrong = strong
        weak let watchedUnheld = unheld
        let bag = CancellableBag()
        subject.assign(to: \.level, on: strong!).store(in: bag)
        subject.assign(to: \.level, onWeak: unheld!).store(in: bag)
        subject.send(3)
        #expect(unheld?.level == 3)
        (strong, unheld) = (nil, nil)
        #expect(watchedStrong?.level == 3 && watchedUnheld == nil)
        bag.cancel()
        #expect(watchedStrong == nil)
    }

    @Test func aFutureRunsAtOnceAndItsFirstResultWins() async {
        var promise: Future<Int, Never>.Promise?
        let future = Future { promise = $0 }
        let early = future.record(demand: .none)
        promise?(.success(1))
        promise?(.success(2))
        #expect(early.events == [])
        early.request(.max(1))
        #expect(early.events == [.value(1), .completion(.finished)] && future.record().events == early.events)
        #expect(await future.value == 1)
    }
}
