import Foundation
import Stream
import StreamTesting
import Testing

/// A random pipeline, and what a plain array says that it publishes.
struct RandomPipeline {
    var publisher: Ints
    var values: [Int]
    var fails: Bool
    var text: String

    init(using random: inout SeededGenerator, time: VirtualScheduler, depth: Int) {
        values = (0..<Int.random(in: 0...(Bool.random(using: &random) ? 6 : 80), using: &random)).map { _ in
            .random(in: 0..<6, using: &random)
        }
        fails = Int.random(in: 0..<4, using: &random) == 0
        publisher = Record(output: values, completion: fails ? .failure(Boom()) : .finished).eraseToAnyPublisher()
        text = "\(values)\(fails ? "!" : "")"
        for _ in 0..<Int.random(in: 0...depth, using: &random) {
            addOperator(using: &random, time: time, depth: depth / 2)
        }
    }

    private mutating func apply(
        _ name: String, _ next: some Publisher<Int, Boom>, _ values: some Sequence<Int>, fails: Bool? = nil
    ) {
        text += ".\(name)"
        publisher = next.eraseToAnyPublisher()
        self.values = Array(values)
        self.fails = fails ?? self.fails
    }

    /// Where a failure may overtake waiting values, the outcome depends on timing, so the model takes only finishes.
    private mutating func recover() {
        if fails {
            apply(
                "replaceError", publisher.replaceError(with: 9).setFailureType(to: Boom.self), values + [9],
                fails: false)
        }
    }

    private mutating func addOperator(using random: inout SeededGenerator, time: VirtualScheduler, depth: Int) {
        let n = Int.random(in: 1...5, using: &random)
        let choice = Int.random(in: -24..<53, using: &random)
        if choice < 0 { return addOperatorOfOneInput(-choice, n: n, time: time) }
        var other = RandomPipeline(using: &random, time: time, depth: depth)
        if choice >= 23 {
            recover()
            other.recover()
        }
        let (p, v, q, w) = (publisher, values, other.publisher, other.values)
        var total = 0
        switch choice {
        case 0: apply("map", p.map { $0 + n }, v.map { $0 + n })
        case 1: apply("filter", p.filter { $0 % 2 == 0 }, v.filter { $0 % 2 == 0 })
        case 2: apply("compactMap", p.compactMap { $0 > n ? nil : $0 }, v.filter { $0 <= n })
        case 3:
            let sums = v.map { value in
                total += value
                return total
            }
            apply("scan", p.scan(0, +), sums)
        case 4: apply("prefix(\(n))", p.prefix(n), v.prefix(n), fails: fails && v.count < n)
        case 5: apply("dropFirst(\(n))", p.dropFirst(n), v.dropFirst(n))
        case 6:
            apply("prefix(<\(n))", p.prefix { $0 < n }, v.prefix { $0 < n }, fails: fails && v.allSatisfy { $0 < n })
        case 7: apply("drop(<\(n))", p.drop { $0 < n }, v.drop { $0 < n })
        case 8:
            apply(
                "removeDuplicates", p.removeDuplicates(),
                v.indices.filter { $0 == 0 || v[$0] != v[$0 - 1] }.map { v[$0] })
        case 9: apply("reduce", p.reduce(0, +), fails ? [] : [v.reduce(0, +)])
        case 10: apply("first", p.first(), v.prefix(1), fails: fails && v.isEmpty)
        case 11: apply("last", p.last(), v.suffix(fails ? 0 : 1))
        case 12:
            let starts = stride(from: 0, to: fails ? v.count - v.count % n : v.count, by: n)
            apply("collect(\(n))", p.collect(n).map { $0.reduce(0, +) }, starts.map { v[$0...].prefix(n).reduce(0, +) })
        case 13: apply("append(\(other.text))", p.append(q), fails ? v : v + w, fails: fails || other.fails)
        case 14: apply("catch(\(other.text))", p.catch { _ in q }, fails ? v + w : v, fails: fails && other.fails)
        case 15: apply("retry", p.retry(1), fails ? v + v : v)
        case 16: apply("receive(on:)", p.receive(on: time), v)
        case 17: apply("subscribe(on:)", p.subscribe(on: time), v)
        case 18: apply("delay", p.delay(for: .seconds(n), scheduler: time), v)
        case 19: apply("replaceEmpty", p.replaceEmpty(with: n), v.isEmpty && !fails ? [n] : v)
        case 20: apply("materialize", p.materialize().dematerialize(), v)
        case 21: apply("pairwise", p.pairwise().map { $0 + $1 }, Swift.zip(v, v.dropFirst()).map(+))
        case 22: apply("enumerated", p.enumerated().map { $0 + $1 }, v.enumerated().map { $0 + $1 })
        case 23: apply("zip(\(other.text))", p.zip(q, +), Swift.zip(v, w).map(+))
        case 24: apply("zipMany(\(other.text))", [p, q].zip().map { $0[0] - $0[1] }, Swift.zip(v, w).map(-))
        case 25:
            apply(
                "merge(\(other.text)).sorted", p.merge(with: q).collect().flatMap { ints($0.sorted()) },
                (v + w).sorted())
        case 26: apply("flatMap(1)", p.flatMap(maxPublishers: .max(1)) { ints([$0, n]) }, v.flatMap { [$0, n] })
        case 27:
            let inner = p.flatMap(maxPublishers: .max(n)) {
                ints([$0, 1]).delay(for: .seconds(abs($0) % 3), scheduler: time)
            }
            apply("flatMap(\(n)).sum", inner.reduce(0, +), [v.reduce(v.count, +)])
        case 28: apply("concatMap", p.concatMap { ints([$0, n]).receive(on: time) }, v.flatMap { [$0, n] })
        case 29: apply("buffer(\(n))", p.buffer(size: n, prefetch: .keepFull, whenFull: .customError { Boom() }), v)
        case 30:
            let last = v.isEmpty || w.isEmpty ? [] : [v[v.count - 1] + w[w.count - 1]]
            apply("combineLatest(\(other.text)).last", p.combineLatest(q, +).last(), last)
        case 31:
            apply(
                "flatMapLatest.last", p.flatMapLatest { ints([$0]).delay(for: 1, scheduler: time) }.last(), v.suffix(1))
        case 32: apply("debounce.last", p.debounce(for: 2, scheduler: time, flushesOnFinish: true).last(), v.suffix(1))
        case 33: apply("throttle.last", p.throttle(for: 2, scheduler: time, latest: true).last(), v.suffix(1))
        case 34: apply("collect(byTime).joined", p.collect(.byTimeOrCount(time, 500, n)).concatMap { ints($0) }, v)
        case 35: apply("withLatestFrom", p.withLatestFrom(ints([0, n]), +), v.map { $0 + n })
        case 36: apply("race", p.race(with: Empty(completeImmediately: false)), v)
        case 37:
            apply(
                "share.buffer", Deferred { p.share() }.buffer(size: .max, prefetch: .byRequest, whenFull: .dropNewest),
                v)
        case 38: apply("share(replay:)", Deferred { p.share(replay: .max) }, v)
        default: addJoin(choice - 39, with: other, n: n, time: time)
        }
    }

    /// Neither pipeline fails.
    private mutating func addJoin(_ choice: Int, with other: RandomPipeline, n: Int, time: VirtualScheduler) {
        let (p, v, q, w, name) = (publisher, values, other.publisher, other.values, other.text)
        let (one, silence) = (ints([n]), Ints(Empty(completeImmediately: false)))
        let lastSum = v.isEmpty || w.isEmpty ? [] : [v[v.count - 1] + w[w.count - 1] + n]
        switch choice {
        case 0: apply("prepend(\(name))", p.prepend(q), w + v)
        case 1: apply("zip3(\(name))", p.zip(q, ints(0...)).map(\.1), w.prefix(v.count))
        case 2: apply("zip4(\(name))", p.zip(ints(0...), q, ints(0...)).map(\.0), v.prefix(w.count))
        case 3: apply("combineLatest3(\(name)).last", p.combineLatest(q, one) { $0 + $1 + $2 }.last(), lastSum)
        case 4:
            apply(
                "combineLatest4(\(name)).last", p.combineLatest(q, one, one) { a, b, c, _ in a + b + c }.last(), lastSum
            )
        case 5:
            apply(
                "combineLatestMany(\(name)).last", [p, q, one].combineLatest().map { $0.reduce(0, +) }.last(), lastSum)
        case 6: apply("merge3(\(name)).sum", p.merge(with: q, one).reduce(0, +), [(v + w).reduce(n, +)])
        case 7:
            apply(
                "merge8(\(name)).count", p.merge(with: one, one, one, one, one, one, q).count(), [v.count + w.count + 6]
            )
        case 8: apply("mergeMany(\(name)).sum", [p, q, one].merge().reduce(0, +), [(v + w).reduce(n, +)])
        case 9: apply("raceMany", [silence, p, silence].race(), v)
        case 10: apply("switchToLatest", ints([0, 1]).map { $0 == 0 ? silence : p }.switchToLatest(), v)
        case 11: apply("drop(until:).prefix(until:)", p.drop(untilOutputFrom: one).prefix(untilOutputFrom: silence), v)
        case 12:
            let shared = Deferred { p.multicast(subject: ReplaySubject(bufferSize: .max)).autoconnect() }
            apply("multicast.autoconnect", shared, v)
        default: apply("timeout", p.timeout(.seconds(.infinity), scheduler: time), v)
        }
    }

    private mutating func addOperatorOfOneInput(_ choice: Int, n: Int, time: VirtualScheduler) {
        let (p, v) = (publisher, values)
        // The throwing twins throw at `n`.
        let check: @Sendable (Int) throws -> Int = { if $0 == n { throw Boom() } else { $0 } }
        let (before, fails) = (Array(v.prefix { $0 != n }), fails)
        let breaks = fails || v.contains(n)
        func twin(_ name: String, _ next: some Publisher<Int, any Error>, _ values: [Int], fails: Bool) {
            apply("\(name)(\(n))", next.mapError { _ in Boom() }, values, fails: fails)
        }
        func answer(_ name: String, _ next: some Publisher<Bool, Boom>, isFound: Bool) {
            apply("\(name)(\(n))", next.map { $0 ? 1 : 0 }, isFound ? [1] : fails ? [] : [0], fails: fails && !isFound)
        }
        func result(_ value: Int?, unless fails: Bool) -> [Int] { fails ? [] : value.map { [$0] } ?? [] }
        switch choice {
        case 1: twin("tryMap", p.tryMap(check), before, fails: breaks)
        case 2: twin("tryFilter", p.tryFilter { try check($0) > 1 }, before.filter { $0 > 1 }, fails: breaks)
        case 3:
            twin(
                "tryCompactMap", p.tryCompactMap { try check($0) > 1 ? $0 : nil }, before.filter { $0 > 1 },
                fails: breaks)
        case 4: twin("tryScan", p.tryScan(0) { try check($1) }, before, fails: breaks)
        case 5:
            twin(
                "tryReduce", p.tryReduce(0) { try $0 + check($1) }, result(v.reduce(0, +), unless: breaks),
                fails: breaks)
        case 6:
            twin("tryLast", p.tryLast { try check($0) > 1 }, result(v.last { $0 > 1 }, unless: breaks), fails: breaks)
        case 7: twin("tryPrefix", p.tryPrefix { try check($0) == $0 }, before, fails: breaks)
        case 8: twin("tryDrop", p.tryDrop { try check($0) == $0 }, [], fails: breaks)
        case 9: twin("tryFirst", p.tryFirst { try check($0) != $0 }, [], fails: breaks)
        case 10: twin("tryMin", p.tryMin(by: <), result(v.min(), unless: fails), fails: fails)
        case 11:
            let distinct = v.indices.filter { $0 == 0 || v[$0] != v[$0 - 1] }.map { v[$0] }
            twin("tryRemoveDuplicates", p.tryRemoveDuplicates(by: ==), distinct, fails: fails)
        case 12: twin("tryCatch", p.tryCatch { _ in Just(n) }, fails ? v + [n] : v, fails: false)
        case 13:
            twin(
                "encode.decode", p.encode(encoder: JSONEncoder()).decode(type: Int.self, decoder: JSONDecoder()), v,
                fails: fails)
        case 14: answer("contains", p.contains(n), isFound: v.contains(n))
        case 15:
            answer("tryContains", p.tryContains { $0 > n }.mapError { _ in Boom() }, isFound: v.contains { $0 > n })
        case 16: answer("!allSatisfy", p.allSatisfy { $0 < n }.map(!), isFound: v.contains { $0 >= n })
        case 17: apply("max", p.max(), result(v.max(), unless: fails))
        case 18: apply("count", p.count(), result(v.count, unless: fails))
        case 19:
            let found = v.first { $0 > n }
            apply("first(>\(n))", p.first { $0 > n }, result(found, unless: false), fails: fails && found == nil)
        case 20: apply("last(<\(n))", p.last { $0 < n }, result(v.last { $0 < n }, unless: fails))
        case 21: apply("output(\(n)...9)", p.output(in: n...9), v.prefix(10).dropFirst(n), fails: fails && v.count < 10)
        case 22: apply("ignoreOutput", p.ignoreOutput().map { _ -> Int in }, [])
        case 23:
            let watched = p.handleEvents().breakpoint().print(to: "").map { $0 > n ? nil : $0 }.replaceNil(with: n)
            apply("handleEvents.print.replaceNil(\(n))", watched, v.map { min($0, n) })
        default:
            // A value resets the count of failures, so only an upstream without values is given up on.
            let retried = p.ignoreOutput().retry(.exponential(jitter: 0, maximumRetries: 1), scheduler: time)
            apply("retry(policy).count", retried.count(), result(0, unless: fails))
        }
    }
}

@Suite struct PropertyTests {
    @Test(arguments: 0..<8 as Range<UInt64>) func randomPipelinesMatchTheirModel(batch: UInt64) {
        for seed in batch * 250..<(batch + 1) * 250 {
            var random = SeededGenerator(state: seed)
            let time = VirtualScheduler()
            let pipeline = RandomPipeline(using: &random, time: time, depth: 6)
            let perValue = Int.random(in: 0..<4, using: &random) == 0 ? 1 : 0
            let recorder = pipeline.publisher.record(demand: .none, demandPerValue: .max(perValue))
            let failure: Comment = "seed \(seed): \(pipeline.text)"
            var requested = 0
            for _ in 0..<Int.random(in: 0..<8, using: &random) {
                let more = Int.random(in: 0..<4, using: &random)
                requested += more
                recorder.request(.max(more))
                time.advance(by: .seconds(Int.random(in: 0..<4, using: &random)))
                #expect(recorder.values.count <= requested + perValue * recorder.values.count, failure)
            }
            let expected =
                pipeline.values.map { Subscribers.Event<Int, Boom>.value($0) } + [
                    .completion(pipeline.fails ? .failure(Boom()) : .finished)
                ]
            let cancels = Int.random(in: 0..<5, using: &random) == 0
            if cancels { recorder.cancel() }
            let seenAtCancel = recorder.events.count
            recorder.request(Bool.random(using: &random) ? .unlimited : .max(100_000))
            #expect(throws: Never.self, failure) { try time.run(limit: 100_000) }
            #expect(recorder.events == (cancels ? Array(expected.prefix(seenAtCancel)) : expected), failure)
        }
    }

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
