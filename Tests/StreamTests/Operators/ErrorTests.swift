import Stream
import StreamTesting
import Testing

@Suite struct ErrorTests {
    let source = Manual()
    let other = Manual()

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

    @Test func retryWhenFollowsItsSignal() {
        let (signal, attempts) = (IntSubject(), Locked<[Int]>([]))
        let recorder = failing(after: [7]).retry(when: { _, attempt in
            attempts.append(attempt)
            return signal
        }).record()
        #expect(recorder.events == [.value(7)])
        signal.send(0)
        signal.send(completion: .finished)
        #expect(recorder.events == [.value(7), .value(7), .completion(.failure(Boom()))] && attempts.value == [1, 2])
    }

    @Test func retryWhenKeepsTheStackFlatAndPassesOnASignalsFailure() {
        let retried = failing(after: [1]).retry(when: { _, attempt in ints(attempt < 20_000 ? [0, 0] : []) })
        #expect(retried.replaceError(with: 0).count().record().values == [20_001])
        let failed = Fail<Int, any Error>(error: Boom()).retry(when: { _, _ in
            Fail<Int, any Error>(error: CancellationError())
        })
        #expect(failed.record().error is CancellationError)
    }
}
