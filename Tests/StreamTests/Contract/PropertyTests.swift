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
        let choice = Int.random(in: 0..<39, using: &random)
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
        default: apply("share(replay:)", Deferred { p.share(replay: .max) }, v)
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
        #expect(await recorder.waitForCompletion() == .finished, "seed \(seed)")
        #expect(recorder.values == values.map { $0 * 2 }, "seed \(seed)")
    }
}
