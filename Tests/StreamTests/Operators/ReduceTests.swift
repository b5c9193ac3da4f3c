import Stream
import StreamTesting
import Testing

@Suite struct ReduceTests {
    let source = Manual()

    @Test func reductionsGiveTheirResults() {
        let numbers = [3, 1, 4, 1].publisher
        #expect(numbers.min().record().values == [1] && numbers.max().record().values == [4])
        #expect(numbers.tryMin(by: >).record().values == [4] && numbers.count().record().values == [4])
        #expect(numbers.contains(4).record().values == [true] && numbers.contains { $0 > 4 }.record().values == [false])
        #expect(
            numbers.allSatisfy { $0 > 1 }.record().values == [false]
                && numbers.collect().record().values == [[3, 1, 4, 1]])
        #expect(numbers.first { $0 < 3 }.record().values == [1] && numbers.last { $0 > 1 }.record().values == [4])
        #expect(
            numbers.output(at: 2).record().values == [4] && numbers.output(in: 2...Int.max).record().values == [4, 1])
        #expect(numbers.output(in: ...Int.max).record().values == [3, 1, 4, 1])
        #expect([Int?.none].publisher.first().record().values == [nil])
        #expect(Empty<Int, Never>().max().record().events == [.completion(.finished)])
    }

    @Test func aReductionAsksForEverythingAndItsResultWaits() {
        let recorder = source.reduce(0, +).record(demand: .none)
        source.send(1, 2)
        source.send(completion: .finished)
        #expect(source.requests.value == [.unlimited] && recorder.events == [])
        recorder.request(.max(1))
        #expect(recorder.events == [.value(3), .completion(.finished)])
    }

    @Test func anEmptyUpstreamFinishesFirstAndLastWithNoDemand() {
        #expect(ints([]).first().record(demand: .none).isFinished && ints([]).last().record(demand: .none).isFinished)
    }
}
