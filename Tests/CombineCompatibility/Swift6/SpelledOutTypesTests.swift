// Combine's result types, made and read by the names that people spell. Each is tied to the operator that returns it.
import Foundation
import Stream
import Testing

@Suite struct SpelledOutTypesTests {
    typealias P = Publishers
    let s = [3, 1, 2].publisher
    let now = ImmediateScheduler.shared

    /// Both must have one type and send the same. `parts` only has to compile.
    func same<T: Publisher, Parts>(
        _ made: T, _ returned: T, _ parts: (T) -> Parts, sourceLocation: SourceLocation = #_sourceLocation
    ) {
        let logs = [made, returned].map { publisher in
            var log: [String] = []
            publisher.sink(receiveCompletion: { log.append("\($0)") }, receiveValue: { log.append("\($0)") }).cancel()
            return log
        }
        #expect(logs[0] == logs[1] && !logs[0].isEmpty, sourceLocation: sourceLocation)
    }

    @Test func transforms() {
        same(P.Map(upstream: s, transform: { -$0 }), s.map { -$0 }) { ($0.upstream, $0.transform) }
        same(P.TryMap(upstream: s, transform: { -$0 }), s.tryMap { -$0 }) { ($0.upstream, $0.transform) }
        same(P.MapKeyPath(upstream: s, keyPath: \.magnitude), s.map(\.magnitude)) { ($0.upstream, $0.keyPath) }
        same(P.Scan(upstream: s, initialResult: 0, nextPartialResult: +), s.scan(0, +)) {
            ($0.initialResult, $0.nextPartialResult)
        }
        same(P.TryScan(upstream: s, initialResult: 0, nextPartialResult: +), s.tryScan(0, +)) { $0.initialResult }
        let risky = s.tryMap { $0 }
        same(P.MapError(upstream: risky, transform: { $0 }), risky.mapError { $0 }) { $0.transform }
        same(P.SetFailureType(upstream: s), s.setFailureType(to: Error.self)) { $0.upstream }
        let data = s.encode(encoder: JSONEncoder())
        same(P.Encode(upstream: s, encoder: JSONEncoder()), data) { $0.upstream }
        same(P.Decode(upstream: data, decoder: JSONDecoder()), data.decode(type: Int.self, decoder: JSONDecoder())) {
            $0.upstream
        }
    }

    @Test func filtersAndSlices() {
        let isBig: @Sendable (Int) -> Bool = { $0 > 1 }
        same(P.Filter(upstream: s, isIncluded: isBig), s.filter(isBig)) { $0.isIncluded }
        same(P.TryFilter(upstream: s, isIncluded: isBig), s.tryFilter(isBig)) { $0.isIncluded }
        same(P.CompactMap(upstream: s, transform: { UInt8(exactly: $0) }), s.compactMap { UInt8(exactly: $0) }) {
            $0.transform
        }
        same(P.TryCompactMap(upstream: s, transform: { UInt8(exactly: $0) }), s.tryCompactMap { UInt8(exactly: $0) }) {
            $0.transform
        }
        same(P.RemoveDuplicates(upstream: s, predicate: ==), s.removeDuplicates()) { $0.predicate }
        same(P.TryRemoveDuplicates(upstream: s, predicate: ==), s.tryRemoveDuplicates(by: ==)) { $0.predicate }
        same(P.ReplaceEmpty(upstream: s, output: 0), s.replaceEmpty(with: 0)) { $0.output }
        same(P.IgnoreOutput(upstream: s), s.ignoreOutput()) { $0.upstream }
        same(P.Output(upstream: s, range: 1..<2), s.output(at: 1)) { $0.range }
        same(P.PrefixWhile(upstream: s, predicate: isBig), s.prefix(while: isBig)) { $0.predicate }
        same(P.TryPrefixWhile(upstream: s, predicate: isBig), s.tryPrefix(while: isBig)) { $0.predicate }
        same(P.PrefixUntilOutput(upstream: s, other: s), s.prefix(untilOutputFrom: s)) { $0.other }
        same(P.Drop(upstream: s, count: 1), s.dropFirst()) { $0.count }
        same(P.DropWhile(upstream: s, predicate: isBig), s.drop(while: isBig)) { $0.predicate }
        same(P.TryDropWhile(upstream: s, predicate: isBig), s.tryDrop(while: isBig)) { $0.predicate }
        same(P.DropUntilOutput(upstream: s, other: s), s.drop(untilOutputFrom: s)) { $0.other }
    }

    @Test func reductions() {
        let isSmall: @Sendable (Int) -> Bool = { $0 < 3 }
        same(P.Reduce(upstream: s, initial: 0, nextPartialResult: +), s.reduce(0, +)) {
            ($0.initial, $0.nextPartialResult)
        }
        same(P.TryReduce(upstream: s, initial: 0, nextPartialResult: +), s.tryReduce(0, +)) { $0.initial }
        same(P.Count(upstream: s), s.count()) { $0.upstream }
        same(P.Collect(upstream: s), s.collect()) { $0.upstream }
        same(P.CollectByCount(upstream: s, count: 2), s.collect(2)) { $0.count }
        same(P.Comparison(upstream: s, areInIncreasingOrder: <), s.max()) { $0.areInIncreasingOrder }
        same(P.TryComparison(upstream: s, areInIncreasingOrder: <), s.tryMax(by: <)) { $0.areInIncreasingOrder }
        same(P.Contains(upstream: s, output: 1), s.contains(1)) { $0.output }
        same(P.ContainsWhere(upstream: s, predicate: isSmall), s.contains(where: isSmall)) { $0.predicate }
        same(P.TryContainsWhere(upstream: s, predicate: isSmall), s.tryContains(where: isSmall)) { $0.predicate }
        same(P.AllSatisfy(upstream: s, predicate: isSmall), s.allSatisfy(isSmall)) { $0.predicate }
        same(P.TryAllSatisfy(upstream: s, predicate: isSmall), s.tryAllSatisfy(isSmall)) { $0.predicate }
        same(P.First(upstream: s), s.first()) { $0.upstream }
        same(P.FirstWhere(upstream: s, predicate: isSmall), s.first(where: isSmall)) { $0.predicate }
        same(P.TryFirstWhere(upstream: s, predicate: isSmall), s.tryFirst(where: isSmall)) { $0.predicate }
        same(P.Last(upstream: s), s.last()) { $0.upstream }
        same(P.LastWhere(upstream: s, predicate: isSmall), s.last(where: isSmall)) { $0.predicate }
        same(P.TryLastWhere(upstream: s, predicate: isSmall), s.tryLast(where: isSmall)) { $0.predicate }
    }

    @Test func joins() {
        let (j, inner) = (Just(9), s.map { Just($0) })
        same(P.Concatenate(prefix: s, suffix: j), s.append(j)) { ($0.prefix, $0.suffix) }
        same(P.Zip(s, j), s.zip(j)) { ($0.a, $0.b) }
        same(P.Zip3(s, j, s), s.zip(j, s)) { $0.c }
        same(P.Zip4(s, j, s, j), s.zip(j, s, j)) { $0.d }
        same(P.CombineLatest(s, j), s.combineLatest(j)) { ($0.a, $0.b) }
        same(P.CombineLatest3(s, j, s), s.combineLatest(j, s)) { $0.c }
        same(P.CombineLatest4(s, j, s, j), s.combineLatest(j, s, j)) { $0.d }
        same(P.Merge(s, j), s.merge(with: j)) { ($0.a, $0.b) }
        same(P.Merge8(s, j, j, j, j, j, j, j), P.Merge3(s, j, j).merge(with: j, j, j, j, j)) { $0.h }
        same(P.MergeMany(s, s, s), s.merge(with: s).merge(with: s)) { $0.publishers }
        same(P.FlatMap(upstream: s, maxPublishers: .unlimited, transform: { Just($0) }), s.flatMap { Just($0) }) {
            ($0.maxPublishers, $0.transform)
        }
        same(P.SwitchToLatest(upstream: inner), inner.switchToLatest()) { $0.upstream }
        #expect(s.zip(j) == P.Zip(s, j) && s.combineLatest(j) != P.CombineLatest(s, Just(0)))
    }

    @Test func errors() {
        let bad = Fail(outputType: Int.self, failure: URLError(.badURL))
        same(P.Catch(upstream: bad, handler: { _ in Just(1) }), bad.catch { _ in Just(1) }) { $0.handler }
        same(P.TryCatch(upstream: bad, handler: { _ in Just(1) }), bad.tryCatch { _ in Just(1) }) { $0.handler }
        same(P.Retry(upstream: s, retries: nil), s.retry(1)) { $0.retries }
        same(P.ReplaceError(upstream: bad, output: 1), bad.replaceError(with: 1)) { $0.output }
        same(P.AssertNoFailure(upstream: s, prefix: "", file: #file, line: 1), s.assertNoFailure()) {
            ($0.prefix, $0.file, $0.line)
        }
    }

    @Test func time() {
        same(P.ReceiveOn(upstream: s, scheduler: now, options: nil), s.receive(on: now)) { ($0.scheduler, $0.options) }
        same(P.SubscribeOn(upstream: s, scheduler: now, options: nil), s.subscribe(on: now)) {
            ($0.scheduler, $0.options)
        }
        same(P.Delay(upstream: s, interval: 1, tolerance: 0, scheduler: now), s.delay(for: 1, scheduler: now)) {
            ($0.interval, $0.tolerance)
        }
        same(P.Debounce(upstream: s, dueTime: 1, scheduler: now, options: nil), s.debounce(for: 1, scheduler: now)) {
            $0.dueTime
        }
        same(
            P.Throttle(upstream: s, interval: 1, scheduler: now, latest: true),
            s.throttle(for: 1, scheduler: now, latest: true)
        ) { ($0.interval, $0.latest) }
        same(
            P.Timeout(upstream: s, interval: 1, scheduler: now, options: nil, customError: nil),
            s.timeout(1, scheduler: now)
        ) { $0.customError }
        same(P.MeasureInterval(upstream: s, scheduler: now), s.measureInterval(using: now)) { $0.scheduler }
        same(P.CollectByTime(upstream: s, strategy: .byTime(now, 1), options: nil), s.collect(.byTime(now, 1))) {
            $0.strategy
        }
    }

    @Test func sharingAndDebugging() {
        typealias Relay = PassthroughSubject<Int, Never>
        same(P.Share(upstream: s), s.share()) { $0.upstream }
        same(P.Autoconnect(upstream: P.MakeConnectable(upstream: s)), s.makeConnectable().autoconnect()) { $0.upstream }
        same(
            P.Multicast(upstream: s, createSubject: { Relay() }).autoconnect(),
            s.multicast(subject: Relay()).autoconnect()
        ) { $0.upstream.createSubject }
        same(
            P.Buffer(upstream: s, size: 1, prefetch: .keepFull, whenFull: .dropOldest),
            s.buffer(size: 1, prefetch: .keepFull, whenFull: .dropOldest)
        ) { ($0.size, $0.prefetch, $0.whenFull) }
        same(P.Print(upstream: s, prefix: "", to: ""), s.print(to: "")) { ($0.prefix, $0.stream) }
        same(P.Breakpoint(upstream: s), s.breakpointOnError()) { $0.receiveOutput }
        var events = P.HandleEvents(upstream: s, receiveRequest: nil)
        events.receiveCancel = {}
        same(events, s.handleEvents()) { $0.receiveCancel }
    }
}
