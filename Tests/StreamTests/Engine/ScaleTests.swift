import Stream
import StreamTesting
import Testing

// One at a time, so that they leave a thread of the pool to the tests that wait in real time.
@Suite(.serialized) struct ScaleTests {
    let depth = 500_000
    let width = 100_000

    @Test func retriesKeepTheStackFlat() {
        let attempts = Locked(0)
        let recorder = Deferred { [depth] in
            (attempts.increment() > depth ? Result.success(1) : .failure(Boom())).publisher
        }.retry(depth).record()
        #expect(recorder.events == [.value(1), .completion(.finished)])
    }

    @Test func immediateInnerPublishersKeepTheStackFlat() {
        #expect((0..<depth).publisher.flatMap(maxPublishers: .max(1)) { Just($0) }.count().record().values == [depth])
        #expect((0..<depth).publisher.flatMapLatest { Just($0) }.count().record().values == [depth])
    }

    @Test func reentrantSendsKeepTheStackFlat() {
        let subject = PassthroughSubject<Int, Never>()
        var last = 0
        let token = subject.sink { [depth] in
            last = $0
            if $0 < depth { subject.send($0 + 1) }
        }
        subject.send(1)
        #expect(last == depth)
        token.cancel()
    }

    @Test func oneValueAtATimeDoesNotSlowDownOrDeepen() {
        let recorder = (0..<width).publisher.merge(with: Empty()).record(demand: .none)
        for _ in 0..<width { recorder.request(.max(1)) }
        #expect(recorder.isFinished && recorder.values.count == width)
    }

    @Test(arguments: [false, true]) func aSubjectServesManySubscribers(cancelsInReverse: Bool) {
        let subject = PassthroughSubject<Int, Never>()
        var order: [Int] = []
        let tokens = (0..<width).map { index in subject.sink { _ in order.append(index) } }
        subject.send(1)
        for token in cancelsInReverse ? tokens.reversed().dropLast() : tokens.dropFirst() { token.cancel() }
        subject.send(2)
        #expect(order == Array(0..<width) + [0])
        withExtendedLifetime(tokens) {}
    }

    @Test func manySourcesAndLiveInnerPublishersMerge() {
        let subjects = (0..<width).map { _ in PassthroughSubject<Int, Never>() }
        let merged = subjects.merge().record(demand: .max(1), demandPerValue: .max(1))
        let flattened = subjects.publisher.flatMap { $0 }.record()
        for (index, subject) in subjects.enumerated() {
            subject.send(index)
            subject.send(completion: .finished)
        }
        #expect(merged.values == Array(0..<width) && merged.isFinished)
        #expect(flattened.values == Array(0..<width) && flattened.isFinished)
    }

    @Test func collectionJoinsAreFlat() {
        let sources = (0..<20_000).map { [$0, $0].publisher }
        #expect(sources.zip().record().values == [Array(0..<20_000), Array(0..<20_000)])
        #expect(sources.combineLatest().record().values.last == Array(0..<20_000))
    }

    @Test func zipKeepsAnEndlessSequenceSmallAndLosesNothingOfASubject() {
        let (time, ahead, behind, read) = (VirtualScheduler(), IntSubject(), IntSubject(), Locked(0))
        let endless = ints(0...).handleEvents(receiveOutput: { _ in read.increment() })
        let recorder = endless.zip(ahead.receive(on: time), behind).record()
        for value in 0..<10_000 { ahead.send(value) }
        time.advance()
        #expect(read.value <= 64)
        for value in 0..<10_000 { behind.send(value) }
        #expect(recorder.values.count == 10_000 && recorder.values.allSatisfy { $0 == $1 && $1 == $2 })
        #expect(read.value <= 10_064)
    }

    @Test func anEndlessSourceRequestedInsideADeliveryStillStops() {
        let outer = PassthroughSubject<Ints, Boom>()
        let recorder = outer.flatMap { $0 }.handleEvents(receiveOutput: { if $0 == -1 { outer.send(ints(0...)) } })
            .prefix(100).record()
        outer.send(ints([-1]))
        #expect(recorder.values == Array(-1..<99) && recorder.isFinished)

        let merged = Recorder<Int, Boom>(demand: .max(1))
        Publishers.Merge(ints(0...), Empty()).prefix(100).handleEvents(receiveOutput: { _ in merged.request(.unlimited)
        }).subscribe(merged)
        #expect(merged.values == Array(0..<100))
    }

    @Test func anEndlessSourceStopsThroughShareAndSchedulers() async {
        #expect(ints(0...).share().prefix(3).record().values == [0, 1, 2])
        #expect(ints(0...).multicast { IntSubject() }.autoconnect().prefix(3).record().values == [0, 1, 2])
        #expect((0...).publisher.makeConnectable().autoconnect().prefix(3).record().values == [0, 1, 2])
        #expect(ints(0...).concatMap { ints([$0]) }.prefix(3).record().values == [0, 1, 2])
        let time = VirtualScheduler()
        let recorder = ints(0...).subscribe(on: time).prefix(3).record()
        time.advance()
        #expect(recorder.values == [0, 1, 2])
    }

    @Test(arguments: [1, 3]) func aLimitedFlatMapStaysInStepWithItsSubscriber(slots: Int) {
        let made = Locked(0)
        let recorder = (0..<10_000).publisher.flatMap(maxPublishers: .max(slots)) { value in
            made.increment()
            return Just(value)
        }.record(demand: .max(2))
        #expect(made.value < 100)
        recorder.request(.max(500))
        #expect(recorder.values == Array(0..<502))
        #expect(made.value < 600)
        recorder.request(.unlimited)
        #expect(recorder.values == Array(0..<10_000))
        #expect(recorder.completion == .finished)
    }
}
