import Foundation
import Stream

/// A piece of work over `count` elements, which says whether the right result came out.
struct Workload {
    let name: String
    let run: @MainActor (_ count: Int) -> Bool

    init(_ name: String, _ run: @escaping @MainActor (Int) -> Bool) {
        self.name = name
        self.run = run
    }

    /// `run` adds its values to the total, and returns the sum that must come out.
    init(_ name: String, summing run: @escaping @Sendable (Int, Total) -> Int) {
        self.init(name) { count in
            let total = Total()
            return run(count, total) == total.value
        }
    }

    @MainActor func check(count: Int) {
        guard !run(count) else { return }
        print("\(name) gave a wrong result")
        exit(1)
    }

    @MainActor func nanoseconds(count: Int) -> Double {
        ContinuousClock().measure { check(count: count) } / .nanoseconds(count)
    }
}

typealias Ints = PassthroughSubject<Int, Never>

struct Fault: Error {}

/// Unchecked, so that the figure is the library's cost and not the cost of exclusivity checks here.
final class Total: @unchecked Sendable {
    @exclusivity(unchecked) var value = 0
}

func sumBelow(_ n: Int) -> Int { n * (n - 1) / 2 }

/// Sends `n` elements through a pipeline, and counts what comes out.
@inline(__always) func through<Element, P: Publisher>(
    _ n: Int, sending element: (Int) -> Element, _ pipeline: (PassthroughSubject<Element, Never>) -> P
) -> Int {
    let source = PassthroughSubject<Element, Never>()
    let total = Total()
    let token = pipeline(source).sink(receiveCompletion: { _ in }, receiveValue: { @Sendable _ in total.value &+= 1 })
    withExtendedLifetime(token) {
        for i in 0..<n { source.send(element(i)) }
        source.send(completion: .finished)
    }
    return total.value
}

@inline(__always) func through<P: Publisher>(_ n: Int, _ pipeline: (Ints) -> P) -> Int {
    through(n, sending: { $0 }, pipeline)
}

/// Blocks instead of using an async `main`, which valgrind 3.19 cannot run.
func blocking(_ work: @escaping @Sendable () async -> Int) -> Int {
    let done = DispatchSemaphore(value: 0)
    let result = Total()
    Task.detached {
        result.value = await work()
        done.signal()
    }
    done.wait()
    return result.value
}
