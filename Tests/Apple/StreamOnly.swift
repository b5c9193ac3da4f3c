// A file of an app that imports only Stream. Combine's members of Foundation's types are visible all the same.

import Foundation
import Stream

// Foundation also declares these two names. A scoped import picks Stream's.
import protocol Stream.ObservableObject
import struct Stream.Published

struct Item: Decodable, Sendable {
    let title: String
}

@MainActor final class SearchModel: ObservableObject {
    @Published var query = ""
    @Published var items: [Item] = []
    @Published var now = Date()
    private var cancellables = Set<AnyCancellable>()

    func start(url: URL) {
        $query
            .debounce(for: .seconds(0.3), scheduler: RunLoop.main)
            .sink { print($0) }
            .store(in: &cancellables)

        $query
            .debounce(for: .seconds(0.3), scheduler: DispatchQueue.main)
            .receive(on: OperationQueue.main)
            .sink { print($0) }
            .store(in: &cancellables)

        Timer.publish(every: 1, on: .main, in: .common)
            .autoconnect()
            .sink { print($0) }
            .store(in: &cancellables)

        Timer.publish(every: 1, on: .main, in: .common).autoconnect().assign(to: &$now)

        NotificationCenter.default.publisher(for: Notification.Name("changed"))
            .map { $0.name }
            .receive(on: DispatchQueue.main)
            .sink { print($0) }
            .store(in: &cancellables)

        load(url).replaceError(with: []).receive(on: DispatchQueue.main).assign(to: &$items)

        LongPollingPublisher<Item>(url: url)
            .receive(on: DispatchQueue.main)
            .sink(receiveCompletion: { print($0) }, receiveValue: { print($0.title) })
            .store(in: &cancellables)

        [1, 2, 3].publisher.sink { print($0) }.store(in: &cancellables)
        Optional(1).publisher.sink { print($0) }.store(in: &cancellables)
        Result<Int, Never>.success(1).publisher.sink { print($0) }.store(in: &cancellables)

        DispatchQueue.main.schedule { print("soon") }
    }

    func load(_ url: URL) -> AnyPublisher<[Item], any Error> {
        URLSession.shared.dataTaskPublisher(for: url)
            .map(\.data)
            .decode(type: [Item].self, decoder: JSONDecoder())
            .eraseToAnyPublisher()
    }
}

// Compiles only if the queue's Stride is Sendable, which StreamValidation's asynchronous rules also need.
func shareable() -> some Sendable {
    Just(1).debounce(for: .seconds(0.3), scheduler: DispatchQueue.main)
}

func keep(_ publisher: some Publisher) {}

// With no type to go by, these are Apple's.
func untyped(url: URL) {
    let ticks = Timer.publish(every: 1, on: .main, in: .common)
    let notes = NotificationCenter.default.publisher(for: .init("changed"))
    let reply = URLSession.shared.dataTaskPublisher(for: url)
    keep(ticks.streamPublisher)
    keep(notes.streamPublisher)
    keep(reply.streamPublisher)
}

func selected(url: URL) {
    let ticks = Timer.Stream::publish(every: 1, on: .main, in: .common)
    let notes = NotificationCenter.default.Stream::publisher(for: .init("changed"))
    let reply = URLSession.shared.Stream::dataTaskPublisher(for: url)
    keep(ticks)
    keep(notes)
    keep(reply)
}

// These are Stream's, since the file does not import Combine.
func untypedValues() {
    let (numbers, optional, result) = ([1].publisher, Optional(1).publisher, Result<Int, Never>.success(1).publisher)
    keep(numbers)
    keep(optional)
    keep(result)
}

func scheduling(on queue: DispatchQueue) -> any Cancellable {
    queue.schedule(after: queue.now.advanced(by: 1)) { print("later") }
    queue.schedule(after: queue.now.advanced(by: 1), tolerance: 0.1) { print("later") }
    RunLoop.main.schedule { print("soon") }
    OperationQueue.main.schedule { print("soon") }
    AnyScheduler(queue).schedule { print("soon") }
    return queue.schedule(after: queue.now, interval: 1) { print("again") }
}
