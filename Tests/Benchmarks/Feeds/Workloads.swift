import Foundation
import Stream

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

private struct Note: Decodable {
    let id: Int
}

/// Long polling must reach 85% of the requests a second of a loop that only calls URLSession.
func measureRate(server: BenchmarkServer, transport: any FeedTransport) -> Bool {
    let count = 1000
    let url = server.url("/poll")
    func rate(_ work: () -> Void) -> Double { Double(count) / (ContinuousClock().measure(work) / .seconds(1)) }
    // Short rounds in turn, so that a change in the machine's load falls on both sides.
    let rounds = (0..<15).map { _ in
        (bare: rate { loop(url, count: count) }, feed: rate { poll(url, count: count, transport: transport) })
    }
    let ratio = median(rounds.map { $0.feed / $0.bare })
    print("bare URLSession loop: \(Int(median(rounds.map(\.bare)))) requests/s")
    print("long polling: \(Int(median(rounds.map(\.feed)))) requests/s")
    print("median ratio: \(Int(ratio * 100))% (budget: 85% or more)")
    return ratio >= 0.85
}

/// A subscriber that stalls on a 500 MB stream, then reads the rest, must stay under 64 MB.
func measureStall(server: BenchmarkServer, transport: any FeedTransport) -> Bool {
    measureStall(of: JSONLinesPublisher<Note>(url: server.url("/lines"), options: FeedOptions(transport: transport)))
}

func measureStall<Message>(of feed: some Publisher<Message, FeedError>) -> Bool {
    let subscriber = StallingSubscriber<Message>()
    feed.subscribe(subscriber)
    Thread.sleep(forTimeInterval: 5)
    print("peak after a 5 s stall: \(megabytes("VmHWM")) MB")
    let (count, completion) = subscriber.readTheRest()
    print("peak after \(count) of \(BenchmarkServer.lineCount) messages: \(megabytes("VmHWM")) MB (budget: under 64)")
    if case .failure(let error) = completion { print(error) }
    return count == BenchmarkServer.lineCount && megabytes("VmHWM") < 64
}

/// Descriptors and memory must not grow over 100,000 polls.
func measureFlatness(server: BenchmarkServer, transport: any FeedTransport) -> Bool {
    let samples = Locked([(memory: Double, descriptors: Int)]())
    poll(server.url("/poll"), count: 100_000, transport: transport) { id in
        guard id == 5000 || id.isMultiple(of: 25_000) else { return }
        let descriptors = (try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").count) ?? .max
        print("after \(id) polls: \(megabytes("VmRSS")) MB, \(descriptors) descriptors")
        samples.withLock { $0.append((megabytes("VmRSS"), descriptors)) }
    }
    let (first, last) = samples.withLock { ($0[0], $0[$0.count - 1]) }
    print("budget: growth of at most 2 MB and 2 descriptors")
    return last.memory - first.memory <= 2 && last.descriptors - first.descriptors <= 2
}

private func loop(_ url: URL, count: Int) {
    let done = DispatchSemaphore(value: 0)
    @Sendable func request(left: Int) {
        URLSession.shared.dataTask(with: url) { _, _, error in
            if let error { fatalError("\(error)") }
            if left > 1 { request(left: left - 1) } else { done.signal() }
        }.resume()
    }
    request(left: count)
    done.wait()
}

private func poll(
    _ url: URL, count: Int, transport: any FeedTransport, each: @escaping @Sendable (Int) -> Void = { _ in }
) {
    let done = DispatchSemaphore(value: 0)
    let feed = LongPollingPublisher<Note>(url: url, interval: 0, options: FeedOptions(transport: transport))
    let subscription = feed.prefix(count).sink { completion in
        if case .failure(let error) = completion { fatalError("\(error)") }
        done.signal()
    } receiveValue: {
        each($0.id)
    }
    done.wait()
    subscription.cancel()
}

func median(_ values: [Double]) -> Double { values.sorted()[values.count / 2] }

func megabytes(_ field: String, ofProcess id: Int32 = getpid()) -> Double {
    let status = (try? String(contentsOfFile: "/proc/\(id)/status", encoding: .utf8)) ?? ""
    let kibibytes = status.split(separator: "\n").first { $0.hasPrefix(field) }.flatMap {
        Double($0.filter(\.isNumber))
    }
    return ((kibibytes ?? .nan) * 1024 / 100_000).rounded() / 10
}

// Unchecked: the feed's calls never overlap, and `done` orders them before the results are read.
private final class StallingSubscriber<Message>: Subscriber, @unchecked Sendable {
    private let done = DispatchSemaphore(value: 0)
    private var subscription: (any Subscription)?
    private var count = 0
    private var completion = Subscribers.Completion<FeedError>.finished

    func receive(subscription: any Subscription) {
        self.subscription = subscription
        subscription.request(.max(1))
    }

    func receive(_ input: Message) -> Subscribers.Demand {
        count += 1
        return .none
    }

    func receive(completion: Subscribers.Completion<FeedError>) {
        self.completion = completion
        done.signal()
    }

    func readTheRest() -> (Int, Subscribers.Completion<FeedError>) {
        subscription?.request(.unlimited)
        done.wait()
        return (count, completion)
    }
}
