// Code as people write it for Combine. It is compiled in both language modes, and names nothing of Stream's but the import.
import Foundation
import Stream
import Testing

@MainActor final class SearchViewModel: ObservableObject {
    @Published var query = ""
    @Published private(set) var results: [String] = []
    @Published private(set) var isValid = false
    private var cancellables = Set<AnyCancellable>()

    init(search: @escaping @Sendable (String) -> AnyPublisher<[String], Error>) {
        $query
            .debounce(for: .milliseconds(5), scheduler: RunLoop.main)
            .removeDuplicates()
            .filter { !$0.isEmpty }
            .map { search($0).replaceError(with: []) }
            .switchToLatest()
            .receive(on: DispatchQueue.main)
            .sink { [weak self] in self?.results = $0 }
            .store(in: &cancellables)
        Publishers.CombineLatest($query, $results).map { !$0.isEmpty && !$1.isEmpty }.assign(to: &$isValid)
    }
}

struct Countdown: Publisher {
    typealias Output = Int
    typealias Failure = Never

    let start: Int

    func receive<S>(subscriber: S) where S: Subscriber, Failure == S.Failure, Output == S.Input {
        subscriber.receive(subscription: CountdownSubscription(subscriber: subscriber, next: start))
    }
}

final class CountdownSubscription<S: Subscriber>: Subscription where S.Input == Int {
    var subscriber: S?
    var next: Int

    init(subscriber: S, next: Int) {
        self.subscriber = subscriber
        self.next = next
    }

    func request(_ demand: Subscribers.Demand) {
        var demand = demand
        while demand > 0, next > 0, let subscriber {
            next -= 1
            demand -= 1
            demand += subscriber.receive(next + 1)
        }
        if next == 0 { subscriber.take()?.receive(completion: .finished) }
    }

    func cancel() { subscriber = nil }
}

final class Collector: Subscriber {
    var values: [Int] = []

    func receive(subscription: Subscription) { subscription.request(.max(1)) }
    func receive(completion: Subscribers.Completion<Never>) {}
    func receive(_ input: Int) -> Subscribers.Demand {
        values.append(input)
        return .max(1)
    }
}

final class Relay<Output>: Subject {
    typealias Failure = Never

    private let subject = PassthroughSubject<Output, Never>()

    func send(_ value: Output) { subject.send(value) }
    func send(completion: Subscribers.Completion<Never>) {}
    func send(subscription: Subscription) { subscription.request(.unlimited) }
    func receive<S: Subscriber>(subscriber: S) where S.Input == Output, S.Failure == Never {
        subject.subscribe(subscriber)
    }
}

final class ManualScheduler: Scheduler {
    typealias SchedulerTimeType = DispatchQueue.SchedulerTimeType
    typealias SchedulerOptions = Never

    var now = SchedulerTimeType(.now())
    var minimumTolerance: SchedulerTimeType.Stride = 0
    var actions: [() -> Void] = []

    func schedule(options: Never?, _ action: @escaping () -> Void) { actions.append(action) }
    func schedule(
        after date: SchedulerTimeType, tolerance: SchedulerTimeType.Stride, options: Never?,
        _ action: @escaping () -> Void
    ) {
        actions.append(action)
    }
    func schedule(
        after date: SchedulerTimeType, interval: SchedulerTimeType.Stride, tolerance: SchedulerTimeType.Stride,
        options: Never?, _ action: @escaping () -> Void
    ) -> Cancellable {
        actions.append(action)
        return AnyCancellable {}
    }
}

extension Publisher {
    func asResult() -> AnyPublisher<Result<Output, Failure>, Never> {
        map(Result.success).catch { Just(.failure($0)) }.eraseToAnyPublisher()
    }

    func unwrapped<T>() -> Publishers.CompactMap<Self, T> where Output == T? { compactMap { $0 } }
}

@Suite struct TypicalCombineCodeTests {
    @MainActor @Test func aViewModelDebouncesAndSearches() async {
        let model = SearchViewModel { text in
            Future<Data, Error> { promise in
                DispatchQueue.global().async { promise(.success(Data("[\"\(text)\"]".utf8))) }
            }
            .decode(type: [String].self, decoder: JSONDecoder())
            .eraseToAnyPublisher()
        }
        model.query = "a"
        model.query = "ab"
        for await isValid in model.$isValid.values where isValid { break }
        #expect(model.results == ["ab"])
    }

    @Test func customTypesWorkWithTheOperators() {
        let (collector, relay, scheduler) = (Collector(), Relay<Int>(), ManualScheduler())
        relay.map { Optional($0) }.unwrapped().asResult().map { $0.get() }.receive(on: scheduler).subscribe(collector)
        let connection = Countdown(start: 3).prefix(1).subscribe(relay)
        #expect(collector.values == [])
        while !scheduler.actions.isEmpty { scheduler.actions.removeFirst()() }
        #expect(collector.values == [3])
        connection.cancel()

        var results: [Int] = []
        _ = Countdown(start: 3).zip([1, 2, 3].publisher).map { $0 * $1 }.flatMap { Just($0) }.sink {
            results.append($0)
        }
        #expect(results == [3, 4, 3])
    }
}
