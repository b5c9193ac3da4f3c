import Foundation
import Stream
import XCTest

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

// Wrappers with an operator's name and one more, defaulted parameter, whose bodies call the operator. The tests pass
// `outer: true`, so a wrapper that called itself would get the default, and fail the test.

private func stop<Output, Failure>(_ name: String = #function) -> AnyPublisher<Output, Failure> {
    XCTFail("\(name) calls itself")
    return Empty().eraseToAnyPublisher()
}

// The plain call reaches Stream's.
extension Publisher {
    fileprivate typealias Same = AnyPublisher<Output, Failure>
    fileprivate typealias Order = @Sendable (Output, Output) -> Bool

    fileprivate func scan<T>(_ initial: T, _ step: @escaping @Sendable (T, Output) -> T, outer: Bool = false)
        -> AnyPublisher<T, Failure>
    {
        outer ? scan(initial, step).eraseToAnyPublisher() : stop()
    }

    fileprivate func reduce<T>(_ initial: T, _ step: @escaping @Sendable (T, Output) -> T, outer: Bool = false)
        -> AnyPublisher<T, Failure>
    {
        outer ? reduce(initial, step).eraseToAnyPublisher() : stop()
    }

    fileprivate func min(by order: @escaping Order, outer: Bool = false) -> Same {
        outer ? min(by: order).eraseToAnyPublisher() : stop()
    }

    fileprivate func max(by order: @escaping Order, outer: Bool = false) -> Same {
        outer ? max(by: order).eraseToAnyPublisher() : stop()
    }

    fileprivate func removeDuplicates(by order: @escaping Order, outer: Bool = false) -> Same {
        outer ? removeDuplicates(by: order).eraseToAnyPublisher() : stop()
    }

    fileprivate func debounce<S: Scheduler>(
        for time: S.SchedulerTimeType.Stride, scheduler: S, options: S.SchedulerOptions? = nil, outer: Bool = false
    ) -> Same where Output: Sendable {
        outer ? debounce(for: time, scheduler: scheduler, options: options).eraseToAnyPublisher() : stop()
    }
}

#if !canImport(Combine)
    extension NotificationCenter {
        fileprivate func publisher(for name: Notification.Name, object: AnyObject? = nil, outer: Bool = false)
            -> AnyPublisher<Notification, Never>
        {
            outer ? publisher(for: name, object: object).eraseToAnyPublisher() : stop()
        }
    }

    extension Timer {
        fileprivate static func publish(
            every interval: TimeInterval, tolerance: TimeInterval? = nil, on loop: RunLoop, in mode: RunLoop.Mode,
            options: RunLoop.SchedulerOptions? = nil, outer: Bool = false
        ) -> AnyPublisher<Date, Never> {
            outer ? publish(every: interval, on: loop, in: mode).eraseToAnyPublisher() : stop()
        }
    }

    extension URLSession {
        fileprivate func dataTaskPublisher(for url: URL, outer: Bool = false) -> AnyPublisher<Data, URLError> {
            outer ? dataTaskPublisher(for: url).ignoreOutput().map { _ -> Data in }.eraseToAnyPublisher() : stop()
        }
    }
#endif

// These need the guide's remedy, a module selector.
extension Publisher {
    fileprivate func sink(
        outer: Bool = false, receiveCompletion: @escaping (Subscribers.Completion<Failure>) -> Void,
        receiveValue: @escaping (Output) -> Void
    ) -> AnyCancellable {
        (outer ? eraseToAnyPublisher() : stop())
            .Stream::sink(receiveCompletion: receiveCompletion, receiveValue: receiveValue)
    }

    fileprivate func flatMap<P: Publisher>(outer: Bool = false, _ transform: @escaping @Sendable (Output) -> P)
        -> AnyPublisher<P.Output, Failure> where P.Failure == Never
    {
        outer ? self.Stream::flatMap(transform).eraseToAnyPublisher() : stop()
    }

    fileprivate func switchToLatest(outer: Bool = false) -> AnyPublisher<Output.Output, Failure>
    where Output: Publisher, Output.Failure == Never {
        outer ? self.Stream::switchToLatest().eraseToAnyPublisher() : stop()
    }
}

extension Publisher where Failure == Never {
    fileprivate func sink(
        outer: Bool = false, receiveValue: @escaping @isolated(any) (Output) -> Void,
        isolation: isolated (any Actor)? = #isolation
    ) -> AnyCancellable {
        self.Stream::sink(receiveValue: receiveValue, isolation: isolation)
    }

    fileprivate func assign(to published: inout Published<Output>.Publisher, outer: Bool = false) {
        self.Stream::assign(to: &published)
    }

    /// The other remedy is a parameter with no default.
    fileprivate func assign<Root: AnyObject>(
        to path: ReferenceWritableKeyPath<Root, Output>, on root: Root, outer: Bool
    )
        -> AnyCancellable
    {
        assign(to: path, on: root)
    }
}

final class WrapperTests: XCTestCase {
    private final class Box {
        @Published var published = 0
        var value = 0
    }

    private func values<Failure>(_ publisher: AnyPublisher<Int, Failure>) -> [Int] {
        var values: [Int] = []
        _ = publisher.sink(outer: true, receiveCompletion: { _ in }, receiveValue: { values.append($0) })
        return values
    }

    func testAWrapperReachesTheOperatorOfItsName() {
        let numbers = [2, 2, 3, 1].publisher
        XCTAssertEqual(values(numbers.scan(0, { $0 + $1 }, outer: true)), [2, 4, 7, 8])
        XCTAssertEqual(values(numbers.reduce(0, { $0 + $1 }, outer: true)), [8])
        XCTAssertEqual(values(numbers.min(by: { $0 < $1 }, outer: true)), [1])
        XCTAssertEqual(values(numbers.max(by: { $0 < $1 }, outer: true)), [3])
        XCTAssertEqual(values(numbers.removeDuplicates(by: { $0 == $1 }, outer: true)), [2, 3, 1])
        XCTAssertEqual(
            values(numbers.debounce(for: 1, scheduler: ImmediateScheduler.shared, outer: true)), [2, 2, 3, 1])
        let failable = numbers.setFailureType(to: URLError.self)
        XCTAssertEqual(values(failable.flatMap(outer: true) { Just($0 * 2) }), [4, 4, 6, 2])
        XCTAssertEqual(values(failable.map { Just($0) }.switchToLatest(outer: true)), [2, 2, 3, 1])
    }

    func testAWrapperReachesSinkAndAssign() {
        let box = Box()
        _ = Just(1).assign(to: \.value, on: box, outer: true)
        Just(2).assign(to: &box.$published, outer: true)
        _ = Just(3).sink(outer: true) { box.value += $0 }
        XCTAssertEqual([box.value, box.published], [4, 2])
    }

    #if !canImport(Combine)
        /// Nothing is subscribed to: a wrapper that calls itself fails as it makes its publisher.
        func testAWrapperReachesAPublisherOfFoundations() throws {
            _ = NotificationCenter().publisher(for: Notification.Name("a"), outer: true)
            _ = Timer.publish(every: 1, on: .main, in: .common, outer: true)
            _ = URLSession.shared.dataTaskPublisher(for: try XCTUnwrap(URL(string: "http://127.0.0.1/")), outer: true)
        }
    #endif
}
