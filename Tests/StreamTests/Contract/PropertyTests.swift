import Stream
import StreamTesting
import Testing

@Suite struct PropertyTests {
    @Test(arguments: 0..<40 as Range<UInt64>) func asyncOperatorsMatchTheModel(seed: UInt64) async throws {
        var random = SeededGenerator(state: seed)
        let values = (0..<Int.random(in: 0..<100, using: &random)).map { _ in Int.random(in: 0..<5, using: &random) }
        let recorder = ints(values).values.publisher
            .asyncMap(maxConcurrent: .random(in: 1...8, using: &random)) { value in
                for _ in 0..<value { await Task.yield() }
                return value * 2
            }
            .record(demand: .max(.random(in: 1...9, using: &random)), demandPerValue: .max(1))
        // Its hundreds of steps each wait behind whatever other tests are running.
        #expect(await recorder.waitForCompletion(timeout: .seconds(600)) == .finished, "seed \(seed)")
        #expect(recorder.values == values.map { $0 * 2 }, "seed \(seed)")
    }

    @Test(arguments: 0..<40 as Range<UInt64>) func buffersKeepWhatTheirPolicySays(seed: UInt64) async {
        var random = SeededGenerator(state: seed)
        let values = Array(0..<Int.random(in: 0..<20, using: &random))
        let (size, demand) = (Int.random(in: 1..<8, using: &random), Int.random(in: 0..<8, using: &random))
        let replay = ReplaySubject<Int, Never>(bufferSize: size)
        let callbacks = [BufferingPolicy.newest(size), .oldest(size)].map { policy in
            CallbackPublisher<Int, Never>(buffering: policy) { emitter in
                replay.sink(receiveCompletion: { emitter.send(completion: $0) }, receiveValue: { emitter.send($0) })
                    .cancel
            }.record(demand: .max(demand))
        }
        let early = replay.record(demand: .max(demand))
        var reader = replay.values(buffering: .oldest(size)).makeAsyncIterator()
        for value in values { replay.send(value) }
        replay.send(completion: .finished)
        for recorder in callbacks + [early] { recorder.request(.unlimited) }
        var read: [Int] = []
        while let value = await reader.next() { read.append(value) }

        let newest = Array(values.prefix(demand) + values.dropFirst(demand).suffix(size))
        #expect(early.values == newest && callbacks[0].values == newest, "seed \(seed)")
        #expect(callbacks[1].values == Array(values.prefix(demand + size)), "seed \(seed)")
        #expect(replay.record().values == values.suffix(size) && read == Array(values.prefix(size)), "seed \(seed)")
    }

    @Test(arguments: 0..<40 as Range<UInt64>) func aStoreHandlesActionsLikeAQueue(seed: UInt64) {
        var random = SeededGenerator(state: seed)
        // Each action sets off only later ones, so the run ends.
        let followers = (0..<8).map { action in (action + 1..<8).filter { _ in Bool.random(using: &random) } }
        let store = StateStore<[Int], Int>([]) { handled, action in
            handled.append(action)
            return .run(followers[action].publisher)
        }
        let slices = store.publisher { $0.count / 2 }.record()
        store.send(0)

        var (queue, next) = ([0], 0)
        while next < queue.count { (queue, next) = (queue + followers[queue[next]], next + 1) }
        #expect(store.state == queue && slices.values == Array(0...queue.count / 2), "seed \(seed)")
    }
}
