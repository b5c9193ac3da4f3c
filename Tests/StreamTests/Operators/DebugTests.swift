import Stream
import StreamTesting
import Testing

@Suite struct DebugTests {
    @Test func printWritesEachSignal() {
        struct Log: TextOutputStream {
            let lines = Locked<[String]>([])
            func write(_ string: String) { lines.append(string) }
        }
        let log = Log()
        _ = Just(1).print("p", to: log).record(demand: .max(2))
        #expect(
            log.lines.value.dropFirst() == [
                "p: request max: (2)\n", "p: receive value: (1)\n", "p: receive finished\n",
            ])
    }
}
