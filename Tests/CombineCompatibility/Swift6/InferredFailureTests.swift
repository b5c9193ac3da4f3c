import Stream
import Testing

@Suite struct InferredFailureTests {
    struct Trouble: Error {}

    @Test func anInnerPublisherTakesTheUpstreamsFailure() {
        let risky = Just(1).setFailureType(to: Trouble.self)
        let latest = risky.flatMapLatest { value in Future { $0(.success(value)) } }
        let inTurn = risky.concatMap { _ in Empty<Int, _>() }
        #expect("\(type(of: latest))".hasPrefix("SwitchToLatest<Future<Int, Trouble>"))
        #expect("\(type(of: inTurn))".hasPrefix("ConcatMap<Empty<Int, Trouble>"))
    }
}
