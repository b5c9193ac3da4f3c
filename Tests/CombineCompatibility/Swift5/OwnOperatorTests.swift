import Stream
import StreamTesting
import XCTest

// What Combine programs commonly declare for themselves. Each is told from the library's by its result.

extension Collection where Element: Publisher {
    fileprivate func zip() -> AnyPublisher<[Element.Output], Element.Failure> { Empty().eraseToAnyPublisher() }
    fileprivate func combineLatest() -> AnyPublisher<[Element.Output], Element.Failure> {
        Empty().eraseToAnyPublisher()
    }
    fileprivate func merge() -> AnyPublisher<Element.Output, Element.Failure> { Empty().eraseToAnyPublisher() }
}

extension Publisher {
    fileprivate func flatMapLatest<P: Publisher>(_ transform: @escaping (Output) -> P) -> AnyPublisher<
        P.Output, Failure
    >
    where P.Failure == Failure {
        Empty().eraseToAnyPublisher()
    }

    fileprivate func withLatestFrom<Other: Publisher>(_ other: Other) -> AnyPublisher<Other.Output, Failure> {
        Empty().eraseToAnyPublisher()
    }

    fileprivate func share(replay count: Int) -> AnyPublisher<Output, Failure> { Empty().eraseToAnyPublisher() }
    fileprivate func pairwise() -> AnyPublisher<(Output, Output), Failure> { Empty().eraseToAnyPublisher() }
}

extension Publisher where Failure == Never {
    fileprivate func assign<Root: AnyObject>(
        to keyPath: ReferenceWritableKeyPath<Root, Output>, on object: Root
    ) -> AnyCancellable {
        AnyCancellable {}
    }
}

final class OwnOperatorTests: XCTestCase {
    private var level = 0

    func testAProgramsOwnOperatorWins() {
        let numbers = [1, 2].publisher
        let counts = [
            [numbers].zip().record().values.count, [numbers].combineLatest().record().values.count,
            [numbers].merge().record().values.count, numbers.flatMapLatest { Just($0) }.record().values.count,
            numbers.withLatestFrom(numbers).record().values.count, numbers.share(replay: 1).record().values.count,
            numbers.pairwise().record().values.count,
        ]
        _ = numbers.assign(to: \.level, on: self)
        XCTAssertEqual(counts + [level], Array(repeating: 0, count: 8))
    }
}
