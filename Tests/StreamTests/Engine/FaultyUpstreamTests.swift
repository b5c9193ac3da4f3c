import Stream
import StreamTesting
import Testing

@Suite struct FaultyUpstreamTests {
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

    @Test func aSinkThatTwoThreadsCompleteHearsOfItOnce() async {
        let (calls, arrivals) = (Locked(0), Locked(0))
        let sinks = (0..<20_000).map { _ in
            Subscribers.Sink<Int, Never> { _ in
                calls.increment()
            } receiveValue: { _ in
            }
        }
        await onThreads(2) { _ in
            arrivals.increment()
            while arrivals.value < 2 {}
            for sink in sinks { sink.receive(completion: .finished) }
        }
        #expect(calls.value == sinks.count)
    }

    @Test func nothingGetsPastAStepThatKeepsStateAfterTheCompletion() {
        let operators: [(Manual) -> any Publisher<Int, Boom>] = [
            { $0.removeDuplicates() }, { $0.measureInterval(using: VirtualScheduler()).map { _ in 0 } },
            { $0.multicast { IntSubject() }.autoconnect() }, { $0.scan(0, +) }, { $0.dropFirst(0) },
            { $0.drop { _ in false } },
            { $0.enumerated().map(\.element) }, { $0.collect(1).map(\.count) }, { $0.merge(with: Empty()) },
        ]
        for (index, make) in operators.enumerated() {
            let (source, signals) = (Manual(), Locked(0))
            make(source).eraseToAnyPublisher().subscribe(
                AnySubscriber {
                    $0.request(.unlimited)
                } receiveValue: { _ in
                    signals.increment()
                    return .none
                } receiveCompletion: { _ in
                    signals.increment()
                })
            source.send(completion: .finished)
            source.send(1)
            source.send(completion: .finished)
            #expect(signals.value == 1, "operator \(index)")
        }
    }
}
