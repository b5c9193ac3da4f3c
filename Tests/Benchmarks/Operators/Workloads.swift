// The workloads that have budgets. Each adds its values to `total`, and returns the sum that must come out.
import Foundation
import Stream

@inline(never) func chain(_ n: Int, _ total: Total) -> Int {
    _ = (0..<n).publisher.map { $0 &+ 1 }.filter { $0 & 1 == 0 }.map { $0 &* 3 }.sink { total.value &+= $0 }
    return 6 * sumBelow(n / 2 + 1)
}

@inline(never) func erased(_ n: Int, _ total: Total) -> Int {
    _ = (0..<n).publisher.eraseToAnyPublisher()
        .map { $0 &+ 1 }.eraseToAnyPublisher()
        .filter { $0 & 1 == 0 }.eraseToAnyPublisher()
        .map { $0 &* 3 }.eraseToAnyPublisher()
        .sink { total.value &+= $0 }
    return 6 * sumBelow(n / 2 + 1)
}

@inline(never) func subject(_ n: Int, _ total: Total, sinks: Int) -> Int {
    let source = Ints()
    let tokens = (0..<sinks).map { _ in source.sink { total.value &+= $0 } }
    withExtendedLifetime(tokens) { for i in 0..<n / sinks { source.send(i) } }
    return sinks * sumBelow(n / sinks)
}

@inline(never) func merge(_ n: Int, _ total: Total) -> Int {
    let a = Ints()
    let b = Ints()
    let token = a.merge(with: b).sink { total.value &+= $0 }
    withExtendedLifetime(token) {
        for i in 0..<n / 2 {
            a.send(i)
            b.send(i)
        }
    }
    return 2 * sumBelow(n / 2)
}

@inline(never) func zip(_ n: Int, _ total: Total) -> Int {
    let a = Ints()
    let b = Ints()
    let token = a.zip(b).sink { total.value &+= $0.0 &+ $0.1 }
    withExtendedLifetime(token) {
        for i in 0..<n {
            a.send(i)
            b.send(i)
        }
    }
    return 2 * sumBelow(n)
}

@inline(never) func combineLatest(_ n: Int, _ total: Total) -> Int {
    let a = Ints()
    let b = Ints()
    let token = a.combineLatest(b).sink { total.value &+= $0.0 &+ $0.1 }
    withExtendedLifetime(token) {
        b.send(0)
        for i in 0..<n / 2 {
            a.send(i)
            b.send(0)
        }
    }
    return 2 * sumBelow(n / 2)
}

@inline(never) func flatMap(_ n: Int, _ total: Total) -> Int {
    _ = (0..<n).publisher.flatMap { Just($0) }.sink { total.value &+= $0 }
    return sumBelow(n)
}

@inline(never) func subscribe(_ n: Int, _ total: Total) -> Int {
    let source = Ints()
    for i in 0..<n {
        let token = source.map { $0 &+ 1 }.filter { $0 > 0 }.sink { total.value &+= $0 }
        source.send(i)
        token.cancel()
    }
    return sumBelow(n + 1)
}

@inline(never) func values(_ n: Int, _ total: Total) async -> Int {
    for await value in (0..<n).publisher.values { total.value &+= value }
    return sumBelow(n)
}

@inline(never) func hop(_ n: Int, _ total: Total) -> Int {
    let done = DispatchSemaphore(value: 0)
    let token = (0..<n).publisher.receive(on: DispatchQueue(label: "hop"))
        .sink(receiveCompletion: { _ in done.signal() }, receiveValue: { total.value &+= $0 })
    withExtendedLifetime(token) { done.wait() }
    return sumBelow(n)
}

/// Baseline for `hop`: one block per element.
@inline(never) func dispatchBaseline(_ n: Int, _ total: Total) -> Int {
    let queue = DispatchQueue(label: "hop")
    for i in 0..<n { queue.async { total.value &+= i } }
    queue.sync {}
    return sumBelow(n)
}

/// Baseline for `subject1` and `values`: what the toolchain offers without any library.
@inline(never) func asyncStreamBaseline(_ n: Int, _ total: Total) async -> Int {
    let (stream, continuation) = AsyncStream.makeStream(of: Int.self)
    for i in 0..<n { continuation.yield(i) }
    continuation.finish()
    for await value in stream { total.value &+= value }
    return sumBelow(n)
}
