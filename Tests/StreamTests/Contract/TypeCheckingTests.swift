import Stream
import StreamTesting
import Testing

@Suite struct TypeCheckingTests {
    /// One more overload of a common operator can make the compiler give up on this.
    @Test func aLongPipelineCompilesAsOneExpression() {
        let (time, words, limits) = (
            VirtualScheduler(), PassthroughSubject<String, Never>(), CurrentValueSubject<Int, Never>(10)
        )
        let recorder =
            words
            .map { $0.lowercased() }
            .filter { !$0.isEmpty }
            .removeDuplicates()
            .debounce(for: .milliseconds(300), scheduler: time)
            .compactMap { Int($0) }
            .merge(with: Just(0))
            .combineLatest(limits)
            .map { min($0, $1) }
            .flatMap { (count: Int) -> Just<Int> in Just(count * 2) }
            .scan(0) { $0 + $1 }
            .dropFirst()
            .prefix(100)
            .zip((1...).publisher)
            .map { "\($1): \($0)" }
            .receive(on: time)
            .record()
        words.send("25")
        time.advance(by: .seconds(1))
        #expect(recorder.values == ["1: 20"])
    }
}
