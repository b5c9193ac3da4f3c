import Foundation
import Stream

struct Message: Equatable {
    var id: Int
    var sender: String
    var text: String?

    /// Its strings are on the heap, so that copying it counts references.
    static let sample = Message(
        id: 0, sender: String(repeating: "sender ", count: 4), text: String(repeating: "stream ", count: 8))

    @inline(__always) func numbered(_ id: Int) -> Message { Message(id: id, sender: sender, text: text) }
}

@inline(__always) private func messages<P: Publisher>(_ n: Int, _ pipeline: (PassthroughSubject<Message, Never>) -> P)
    -> Int
{
    let sample = Message.sample
    return through(n, sending: sample.numbered, pipeline)
}

@inline(never) private func cached(_ message: Message) -> AnyPublisher<Message, Fault> {
    message.id & 1 == 0
        ? Just(message).setFailureType(to: Fault.self).eraseToAnyPublisher()
        : Fail(error: Fault()).eraseToAnyPublisher()
}

/// Runs each action at once, so that every value is a batch of its own and no thread's cost is counted.
private struct InlineScheduler: Scheduler {
    typealias Time = ImmediateScheduler.SchedulerTimeType

    var now: Time { ImmediateScheduler.shared.now }
    var minimumTolerance: Time.Stride { .zero }

    func schedule(options: Never?, _ action: @escaping () -> Void) { action() }
    func schedule(after date: Time, tolerance: Time.Stride, options: Never?, _ action: @escaping () -> Void) {
        action()
    }
    func schedule(
        after date: Time, interval: Time.Stride, tolerance: Time.Stride, options: Never?, _ action: @escaping () -> Void
    ) -> any Cancellable {
        AnyCancellable {}
    }
}

/// Pipelines as programs write them, with structs and strings, and the operators that the catalogue leaves out.
@MainActor let programs: [Workload] = [
    Workload("inbox") { n in
        messages(n) { $0.filter { $0.id >= 0 }.map(\.text).replaceNil(with: "").drop { $0.isEmpty } } == n
    },
    Workload("throwingTwins") { n in
        messages(n) {
            $0.tryFilter { $0.id >= 0 }.tryCompactMap { $0.text }.tryScan(0) { count, _ in count + 1 }
                .mapError { _ in Fault() }
        } == n
    },
    Workload("newest") { n in messages(n) { $0.map(\.id, \.sender).max { $0.0 < $1.0 } } == 1 },
    Workload("zipThree") { n in messages(n) { $0.zip($0.map(\.id), $0.map(\.sender)) } == n },
    Workload("combineThree") { n in
        let (user, limit) = (CurrentValueSubject<String, Never>("user"), CurrentValueSubject<Int, Never>(1))
        return messages(n) { $0.combineLatest(user, limit) { message, _, limit in message.id + limit } } == n
    },
    Workload("mergeThree") { n in messages(n / 2) { $0.merge(with: $0, Empty()).eraseToAnyPublisher() } == n },
    Workload("multicast") { n in
        messages(n) { $0.multicast { PassthroughSubject() }.autoconnect().map(\.sender) } == n
    },
    Workload("immediate") { n in messages(n) { $0.receive(on: ImmediateScheduler.shared) } == n },
    Workload("singleHops") { n in
        messages(n) { $0.subscribe(on: InlineScheduler()).receive(on: InlineScheduler()) } == n
    },
    Workload("oneAtATime") { n in messages(n) { $0.flatMap(maxPublishers: .max(1)) { Just($0.sender) } } == n },
    Workload("innerSequence") { n in through(n) { $0.flatMap { ($0..<$0 + 3).publisher } } == 3 * n },
    Workload("innerOptional") { n in messages(n) { $0.flatMap { $0.text.publisher } } == n },
    Workload("fallback") { n in
        messages(n) { $0.flatMap { cached($0).catch { _ in Empty<Message, Never>() } } } == n / 2
    },
    Workload("latestRequest") { n in
        through(n) { $0.map { fetch($0).map(String.init).replaceError(with: "") }.switchToLatest() } == n
    },
    Workload("twoRequests") { n in through(n) { $0.flatMap { fetch($0).zip(fetch($0)).map { $0 &+ $1 } } } == n },
    Workload("batchRequest") { n in
        through(n) { $0.flatMap { Publishers.MergeMany(fetch($0), fetch($0), fetch($0)).collect() } } == n
    },
    Workload("readOnce") { n in
        let state = CurrentValueSubject<Message, Never>(.sample)
        let total = Total()
        for _ in 0..<n { _ = state.first().sink { @Sendable _ in total.value &+= 1 } }
        return total.value == n
    },
    Workload("justSink") { n in
        let total = Total()
        for i in 0..<n { _ = Just(i).map { $0 &+ 1 }.sink { @Sendable in total.value &+= $0 } }
        return total.value == sumBelow(n + 1)
    },
    Workload("futureSink") { n in
        let total = Total()
        for i in 0..<n {
            _ = fetch(i).sink(receiveCompletion: { _ in }, receiveValue: { @Sendable in total.value &+= $0 })
        }
        return total.value == sumBelow(n)
    },
    Workload("willChange") { n in
        let form = Form()
        var changes = 0
        let token = form.objectWillChange.sink { changes += 1 }
        withExtendedLifetime(token) { for i in 0..<n { form.age = i } }
        return changes == n
    },
    Workload("republish") { n in
        let (source, form) = (Ints(), Form())
        source.map { $0 &+ 1 }.assign(to: &form.$age)
        for i in 0..<n { source.send(i) }
        return form.age == n
    },
]

/// The operators for long-running services that have a synchronous path.
@MainActor let shaping: [Workload] = [
    Workload("process") { n in
        through(n) {
            $0.process(from: 0) { sum, value in
                sum &+= value
                return [sum]
            }
        } == n
    },
    Workload("flatMapFirst") { n in
        through(n) { $0.flatMapFirst { _ in Empty<Int, Never>(completeImmediately: false) } } == 0
    },
    Workload("prefixThrough") { n in through(n) { $0.prefix(through: { $0 < 0 }) } == n },
    Workload("broadcast") { n in
        let total = Total()
        let shared = (0..<n / 2).publisher.broadcast(subscribers: 2)
        let tokens = (0..<2).map { _ in shared.sink { @Sendable _ in total.value &+= 1 } }
        return withExtendedLifetime(tokens) { total.value == n }
    },
    Workload("grouped") { n in through(n) { $0.grouped { $0 & 7 }.flatMap { $0 } } == n },
]
