import Stream
import StreamTesting
import Testing

@Suite struct SliceTests {
    let source = Manual()
    let other = Manual()

    @Test func prefixFinishesRightAfterItsLastValue() {
        let recorder = source.prefix(2).record(demand: .max(5))
        source.send(1, 2)
        #expect(source.requests.value == [.max(5)] && source.isCancelled && recorder.isFinished)
        #expect(other.prefix(0).record().events == [.completion(.finished)] && other.isCancelled)
    }

    @Test func demandIsScaledAndToppedUp() {
        _ = source.dropFirst(2).record(demand: .max(3))
        source.send(1, 2)
        #expect(source.requests.value == [.max(5)])
        _ = other.collect(3).record(demand: .max(2), demandPerValue: .max(1))
        other.send(1, 2, 3)
        #expect(other.requests.value == [.max(6), .max(3)])
    }

    @Test func signalsFromAnotherPublisherGateTheStream() {
        let (values, signals) = (IntSubject(), IntSubject())
        let (before, after) = (
            values.prefix(untilOutputFrom: signals).record(), values.drop(untilOutputFrom: signals).record()
        )
        let (sampled, latest, raced) = (
            values.sample(on: signals).record(), values.withLatestFrom(signals).record(),
            signals.race(with: values).record()
        )
        values.send(1)
        values.send(2)
        signals.send(8)
        signals.send(9)
        values.send(3)
        #expect(before.values == [1, 2] && before.isFinished && after.values == [3])
        #expect(sampled.values == [2] && latest.values == [9] && raced.values == [1, 2, 3])
    }

    @Test func prefixStopsAtItsCountWhenTheSourceNestsItsSends() {
        let recorder = source.prefix(1).handleEvents(receiveOutput: { [source] in if $0 == 1 { source.send(2) } })
            .record()
        source.send(1)
        #expect(recorder.events == [.value(1), .completion(.finished)])
    }

    @Test func prefixThroughIncludesTheValueThatEndsIt() {
        let recorder = source.prefix(through: { $0 == 2 }).record()
        source.send(1, 2, 3)
        #expect(recorder.events == [.value(1), .value(2), .completion(.finished)] && source.isCancelled)
    }
}
