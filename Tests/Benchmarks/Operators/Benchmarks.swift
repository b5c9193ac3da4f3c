import Foundation
import Stream

/// `benchmarks` prints every workload beside the baselines. `benchmarks NAME COUNT` runs one, for an instruction counter.
@main enum Benchmarks {
    typealias Workload = (name: String, run: @Sendable (Int, Total) -> Int)

    static let streams: [Workload] = [
        ("callbackBaseline", callbackBaseline),
        ("asyncStreamBaseline", { n, total in blocking { await asyncStreamBaseline(n, total) } }),
        ("dispatchBaseline", dispatchBaseline),
        ("chain", chain),
        ("erased", erased),
        ("subject1", { subject($0, $1, sinks: 1) }),
        ("subject100", { subject($0, $1, sinks: 100) }),
        ("merge", merge),
        ("zip", zip),
        ("combineLatest", combineLatest),
        ("flatMap", flatMap),
        ("subscribe", subscribe),
        ("values", { n, total in blocking { await values(n, total) } }),
        ("hop", hop),
        ("finiteDemand", finiteDemand),
        ("currentValue", currentValue),
        ("published", published),
        ("strings", { elements($0, $1, String(repeating: "stream ", count: 8)) }),
        ("objects", { elements($0, $1, Total()) }),
        ("fourThreads", contended),
    ]

    static let widths: [Workload] = [
        ("subscribers", { subscribers($0, $1, cancelsInReverse: false) }),
        ("subscribersReversed", { subscribers($0, $1, cancelsInReverse: true) }),
        ("mergedSources", { liveSources($0, $1) { $0.merge() } }),
        ("innerPublishers", { liveSources($0, $1) { $0.publisher.flatMap { $0 } } }),
        ("bufferedValues", bufferedValues),
        ("virtualJobs", virtualJobs),
    ]

    static func main() {
        let arguments = Array(CommandLine.arguments.dropFirst())
        if arguments.isEmpty { return report() }
        guard arguments.count == 2, let workload = (streams + widths).first(where: { $0.name == arguments[0] }),
            let count = Int(arguments[1]), count > 0, count.isMultiple(of: 100)
        else {
            print("usage: benchmarks [NAME COUNT], where COUNT is a multiple of 100")
            exit(2)
        }
        print(String(format: "%.1f ns", nanoseconds(workload, count: count)))
    }

    static func report() {
        // First, because the peak only ever rises.
        for (name, count) in [("merge", 10_000_000), ("subscribe", 1_000_000)] {
            guard let workload = streams.first(where: { $0.name == name }) else { continue }
            _ = nanoseconds(workload, count: 10_000)
            let before = peakKibibytes()
            _ = nanoseconds(workload, count: count)
            print("Peak memory grew by \(peakKibibytes() - before) KiB over \(count) rounds of \(name).")
        }
        let times = streams.map { workload in (0..<3).map { _ in nanoseconds(workload, count: 500_000) }.min() ?? .nan }
        print("\nworkload                    ns   callback  AsyncStream  Dispatch")
        for (workload, time) in Swift.zip(streams, times) {
            let ratios = String(
                format: "%8.1f %9.2fx %11.3fx %8.3fx", time, time / times[0], time / times[1], time / times[2])
            print(workload.name.padding(toLength: 21, withPad: " ", startingAt: 0), ratios)
        }
    }

    static func nanoseconds(_ workload: Workload, count: Int) -> Double {
        let total = Total()
        let start = ContinuousClock.now
        let expected = workload.run(count, total)
        let elapsed = ContinuousClock.now - start
        guard total.value == expected else {
            print("\(workload.name) gave the sum \(total.value), not \(expected)")
            exit(1)
        }
        return elapsed / .nanoseconds(count)
    }

    static func peakKibibytes() -> Int {
        var usage = rusage()
        getrusage(0, &usage)
        return usage.ru_maxrss
    }
}
