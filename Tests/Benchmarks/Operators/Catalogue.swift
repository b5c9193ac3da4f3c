import Foundation
import Stream

struct Reading {
    var sensor: Int
    var level: Int
}

final class Form: ObservableObject {
    @Published var name = ""
    @Published var age = 0
}

/// Sends from the queue that the operator keeps time on. No timer falls due, so only the cost of a value is counted.
@inline(__always) func timed<P: Publisher>(_ n: Int, _ pipeline: (Ints, DispatchQueue) -> P) -> Bool {
    let queue = DispatchQueue(label: "timed")
    let source = Ints()
    let seen = Total()
    let token = pipeline(source, queue).sink(
        receiveCompletion: { _ in }, receiveValue: { @Sendable _ in seen.value &+= 1 })
    for batch in 0..<n / 100 { queue.sync { for i in 0..<100 { source.send(batch + i) } } }
    queue.sync { token.cancel() }
    return seen.value <= n
}

@inline(never) func fetch(_ id: Int) -> AnyPublisher<Int, Fault> {
    Deferred { Future<Int, Fault> { $0(.success(id)) } }.eraseToAnyPublisher()
}

/// One workload for each family of operators, and four that are shaped like programs.
@MainActor let catalogue: [Workload] = [
    Workload("compactMap") { n in through(n) { $0.compactMap { $0 & 1 == 0 ? $0 : nil } } == n / 2 },
    Workload("tryMap") { n in through(n) { $0.tryMap { if $0 < 0 { throw Fault() } else { $0 } } } == n },
    Workload("keyPath") { n in through(n) { $0.map { Reading(sensor: 1, level: $0) }.map(\.level) } == n },
    Workload("scan") { n in through(n) { $0.scan(0) { $0 &+ $1 } } == n },
    Workload("removeDuplicates") { n in through(n) { $0.map { $0 / 2 }.removeDuplicates() } == n / 2 },
    Workload("dropFirst") { n in through(n) { $0.dropFirst(10) } == n - 10 },
    Workload("prefixWhile") { n in through(n) { $0.prefix { $0 >= 0 } } == n },
    Workload("prefixUntil") { n in
        let stop = Ints()
        return withExtendedLifetime(stop) { through(n) { $0.prefix(untilOutputFrom: stop) } == n }
    },
    Workload("handleEvents") { n in through(n) { $0.handleEvents(receiveOutput: { _ in }) } == n },
    Workload("reduce") { n in through(n) { $0.reduce(0) { $0 &+ $1 } } == 1 },
    Workload("collect10") { n in through(n) { $0.collect(10) } == n / 10 },
    Workload("prepend") { n in through(n) { $0.prepend(0) } == n + 1 },
    Workload("catch") { n in through(n) { $0.setFailureType(to: Fault.self).catch { _ in Just(0) } } == n },
    Workload("retry") { n in through(n) { $0.setFailureType(to: Fault.self).retry(3) } == n },
    Workload("replaceError") { n in through(n) { $0.setFailureType(to: Fault.self).replaceError(with: 0) } == n },
    Workload("share") { n in through(n) { $0.share() } == n },
    Workload("buffer") { n in through(n) { $0.buffer(size: 16, prefetch: .keepFull, whenFull: .dropOldest) } == n },
    Workload("switchToLatest") { n in through(n) { $0.map { Just($0) }.switchToLatest() } == n },
    Workload("flatMapErased") { n in through(n) { $0.flatMap { Just($0).eraseToAnyPublisher() } } == n },
    Workload("flatMapFuture") { n in through(n) { $0.flatMap { i in Future<Int, Never> { $0(.success(i)) } } } == n },
    Workload("debounce") { n in timed(n) { $0.debounce(for: .seconds(600), scheduler: $1) } },
    Workload("throttle") { n in timed(n) { $0.throttle(for: .seconds(600), scheduler: $1, latest: true) } },
    Workload("timeout") { n in timed(n) { $0.timeout(.seconds(600), scheduler: $1) } },
    Workload("currentValue") { n in
        let state = CurrentValueSubject<Int, Never>(0)
        let total = Total()
        let token = state.sink { @Sendable _ in total.value &+= 1 }
        withExtendedLifetime(token) { for i in 0..<n { state.send(i) } }
        return total.value == n + 1
    },
    Workload("published") { n in
        let form = Form()
        let total = Total()
        let token = form.$age.sink { @Sendable _ in total.value &+= 1 }
        withExtendedLifetime(token) { for i in 0..<n { form.age = i } }
        return total.value == n + 1
    },
    Workload("assign") { n in
        let source = Ints()
        let total = Total()
        let token = source.assign(to: \.value, on: total)
        withExtendedLifetime(token) { for i in 1...n { source.send(i) } }
        return total.value == n
    },
    Workload("mainActorSink") { n in
        let source = Ints()
        var count = 0
        let token = source.sink { _ in count += 1 }
        withExtendedLifetime(token) { for i in 0..<n { source.send(i) } }
        return count == n
    },
    // A keystroke in a form whose button follows two fields.
    Workload("appForm") { n in
        let form = Form()
        var changes = 0
        let token = form.$name.map { !$0.isEmpty }.combineLatest(form.$age.map { $0 & 1 == 1 })
            .map { $0 && $1 }.removeDuplicates().sink { _ in changes += 1 }
        form.name = "a"
        withExtendedLifetime(token) { for i in 1...n { form.age = i } }
        return changes == n + 1
    },
    // A reading in a service that filters, batches and shares.
    Workload("appService") { n in
        through(n) {
            $0.map { Reading(sensor: $0 & 7, level: $0) }.filter { $0.level >= 0 }.share()
                .removeDuplicates { $0.level == $1.level }.collect(20).map { $0.count }
        } == n / 20
    },
    // A request with retries and a fallback.
    Workload("appRequest") { n in
        through(n) { $0.flatMap { fetch($0).retry(2).map { $0 &+ 1 }.replaceError(with: 0) } } == n
    },
    // A screen that opens, binds to a model, shows one change and closes.
    Workload("appScreen") { n in
        let form = Form()
        var shown = 0
        for i in 1...n {
            var bag = Set<AnyCancellable>()
            form.$age.removeDuplicates().map { $0 &* 2 }.sink { _ in shown += 1 }.store(in: &bag)
            withExtendedLifetime(bag) { form.age = i }
        }
        return shown == 2 * n
    },
]
