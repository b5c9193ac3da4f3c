import Dispatch
import Stream
import StreamTesting
import Testing

@Suite struct FailureRaceTests {
    /// Each has `good` and `bad` running side by side once `good` sends.
    static let joins = [
        Joint("merge") { good, bad, _ in good.merge(with: bad) },
        Joint("flatMap") { good, bad, _ in ints([0, 1]).flatMap { $0 == 0 ? good : bad } },
        Joint("concatMap") { good, bad, _ in bad.prepend(0).concatMap { _ in good } },
        Joint("flatMapLatest") { good, bad, _ in bad.prepend(0).flatMapLatest { _ in good } },
        Joint("flatMapFirst") { good, bad, _ in bad.prepend(0).flatMapFirst { _ in good } },
        Joint("zip") { good, bad, _ in good.zip(bad.prepend(0), +) },
        Joint("combineLatest") { good, bad, _ in good.combineLatest(bad.prepend(0), +) },
        Joint("withLatestFrom") { good, bad, _ in good.withLatestFrom(bad.prepend(0)) },
        Joint("sample") { good, bad, _ in bad.prepend(0).sample(on: good) },
        Joint("expand") { good, bad, _ in bad.prepend(0).expand { $0 == 0 ? good : nil } },
    ]

    @Test(arguments: joins) func aFailureThatWaitsForItsTurnIsNotOvertakenByAFinish(join: Joint) async {
        for _ in 0..<5 {
            let (good, bad, failing) = (IntSubject(), IntSubject(), DispatchGroup())
            let (isArmed, hasFailed) = (Locked(false), DispatchSemaphore(value: 0))
            let watched = bad.handleEvents(receiveCompletion: { _ in hasFailed.signal() })
            let recorder = join.make(Ints(good), Ints(watched), .global())
                .handleEvents(receiveOutput: { _ in
                    guard isArmed.exchange(false) else { return }
                    DispatchQueue(label: "bad").async(group: failing) { bad.send(completion: .failure(Boom())) }
                    hasFailed.wait()
                    // Nothing shows that the other thread has reached the gate, so it is given time to.
                    _ = failing.wait(timeout: .now() + .milliseconds(50))
                })
                .record()
            isArmed.exchange(true)
            await onThreads(1) { _ in
                good.send(1)
                good.send(completion: .finished)
            }
            #expect(await recorder.waitForCompletion() == .failure(Boom()))
        }
    }
}
