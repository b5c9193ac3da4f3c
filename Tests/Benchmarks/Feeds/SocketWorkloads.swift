import Foundation
import Stream

/// The stall, on 500 MB of WebSocket messages.
func measureSocketStall(server: BenchmarkServer, transport: any FeedTransport) -> Bool {
    let url = server.url("/\(BenchmarkServer.lineCount)/\(BenchmarkServer.lineSize)", scheme: "ws")
    return measureStall(of: WebSocketPublisher(url: url, options: FeedOptions(transport: transport)))
}

/// Messages of 100 bytes must be read three times as fast as Debian's python3-websockets reads them.
func measureSocketRate(server: BenchmarkServer, transport: any FeedTransport) -> Bool {
    let count = 300_000
    let url = server.url("/\(count)/100", scheme: "ws")
    let rounds = (0..<5).map { _ in
        (python: rateOfPython(url, count: count), feed: rateOfFeed(url, count: count, transport: transport))
    }
    let ratio = median(rounds.map { $0.feed / $0.python })
    print("python3-websockets: \(Int(median(rounds.map(\.python)))) messages/s")
    print("WebSocketPublisher: \(Int(median(rounds.map(\.feed)))) messages/s")
    print("median ratio: \((ratio * 10).rounded() / 10) (budget: 3 or more)")
    return ratio >= 3
}

private func rateOfFeed(_ url: URL, count: Int, transport: any FeedTransport) -> Double {
    let done = DispatchSemaphore(value: 0)
    let start = ContinuousClock.now
    let subscription = WebSocketPublisher(url: url, options: FeedOptions(transport: transport)).count().sink {
        if case .failure(let error) = $0 { fatalError("\(error)") }
        done.signal()
    } receiveValue: {
        precondition($0 == count, "the feed read \($0) of \(count) messages")
    }
    done.wait()
    subscription.cancel()
    return Double(count) / (start.duration(to: .now) / .seconds(1))
}

/// Python keeps its own time, so that its start is not counted.
private func rateOfPython(_ url: URL, count: Int) -> Double {
    let script = """
        import asyncio, time, websockets

        async def main():
            start, count = time.perf_counter(), 0
            async with websockets.connect("\(url)", compression=None, ping_interval=None) as socket:
                async for message in socket:
                    count += 1
                    if count == \(count):
                        print(count / (time.perf_counter() - start), end="")
                        break

        asyncio.run(main())
        """
    let (process, output) = (Process(), Pipe())
    process.executableURL = URL(fileURLWithPath: "/usr/bin/python3")
    process.arguments = ["-c", script]
    process.standardOutput = output
    guard (try? process.run()) != nil, let printed = try? output.fileHandleForReading.readToEnd(),
        let rate = Double(String(decoding: printed, as: UTF8.self))
    else { fatalError("this workload needs Debian's python3-websockets") }
    return rate
}
