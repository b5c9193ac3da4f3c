import Foundation
import Stream
import StreamTesting
import Testing

struct Note: Codable, Equatable, Sendable {
    var id: Int
}

let feedURL = URL(string: "https://feed.test/notes")!

/// A transport whose replies the test writes by hand. It opens no connection.
final class ScriptedTransport: FeedTransport {
    final class Call: FeedExchange {
        let request: FeedRequest
        private let receiver: any FeedReceiver
        private let counts = Locked((cancels: 0, resumes: 0))

        init(request: FeedRequest, receiver: any FeedReceiver) {
            self.request = request
            self.receiver = receiver
        }

        var isCancelled: Bool { counts.withLock { $0.cancels > 0 } }
        var resumeCount: Int { counts.withLock { $0.resumes } }

        func cancel() { counts.withLock { $0.cancels += 1 } }
        func resume() { counts.withLock { $0.resumes += 1 } }

        func open(_ status: Int = 200, _ headers: FeedHeaders = [:]) {
            receiver.receive(FeedResponse(statusCode: status, headers: headers))
        }

        @discardableResult
        func write(_ text: String) -> Bool { receiver.receive(Data(text.utf8)) }

        func end(_ error: (any Error)? = nil) { receiver.finish(throwing: error) }

        func reply(_ status: Int = 200, _ headers: FeedHeaders = [:], _ body: String = "") {
            var headers = headers
            headers["Content-Length"] = String(body.utf8.count)
            open(status, headers)
            write(body)
            end()
        }
    }

    private let log = Locked([Call]())
    private let answer: @Sendable (Call) -> Void

    init(answer: @escaping @Sendable (Call) -> Void = { _ in }) { self.answer = answer }

    var calls: [Call] { log.withLock { $0 } }

    func send(_ request: FeedRequest, to receiver: any FeedReceiver) -> any FeedExchange {
        let call = Call(request: request, receiver: receiver)
        log.withLock { $0.append(call) }
        answer(call)
        return call
    }
}

/// A scripted transport in virtual time. Each step lets the feed react before it returns.
struct Script: Sendable {
    let scheduler = VirtualScheduler()
    let transport: ScriptedTransport
    private let stateLog = Locked([FeedState]())

    init(answer: @escaping @Sendable (ScriptedTransport.Call) -> Void = { _ in }) {
        transport = ScriptedTransport(answer: answer)
    }

    /// Options with no jitter, so that the waits are 0.5, 1, 2 seconds and so on.
    func options(_ change: (inout FeedOptions) -> Void = { _ in }) -> FeedOptions {
        var options = FeedOptions(retry: .exponential(jitter: 0), scheduler: scheduler, transport: transport)
        options.onStateChange = { state in stateLog.withLock { $0.append(state) } }
        change(&options)
        return options
    }

    var states: [FeedState] { stateLog.withLock { $0 } }
    var delays: [Double] { states.compactMap(\.delay) }
    var requests: [FeedRequest] { transport.calls.map(\.request) }
    var call: ScriptedTransport.Call { transport.calls.last! }

    func start<P: Publisher>(_ publisher: P, demand: Subscribers.Demand = .unlimited) -> Recorder<P.Output, P.Failure> {
        defer { wait(0) }
        return publisher.record(demand: demand)
    }

    func poll(
        interval: Double = 0,
        cursor: FeedCursor<Note>? = .validators,
        demand: Subscribers.Demand = .unlimited,
        _ change: (inout FeedOptions) -> Void = { _ in }
    ) -> Recorder<Note, FeedError> {
        start(
            LongPollingPublisher(url: feedURL, interval: interval, cursor: cursor, options: options(change)),
            demand: demand)
    }

    func events(
        demand: Subscribers.Demand = .unlimited,
        _ change: (inout FeedOptions) -> Void = { _ in }
    ) -> Recorder<ServerSentEvent, FeedError> {
        start(ServerSentEventsPublisher(url: feedURL, options: options(change)), demand: demand)
    }

    func lines(
        cursor: FeedCursor<Note>? = nil,
        demand: Subscribers.Demand = .unlimited,
        _ change: (inout FeedOptions) -> Void = { _ in }
    ) -> Recorder<Note, FeedError> {
        start(JSONLinesPublisher(url: feedURL, cursor: cursor, options: options(change)), demand: demand)
    }

    func wait(_ seconds: Double) { scheduler.advance(by: .seconds(seconds)) }

    func reply(_ status: Int = 200, _ headers: FeedHeaders = [:], _ body: String = "") {
        call.reply(status, headers, body)
        wait(0)
    }

    func open(_ headers: FeedHeaders = [:], _ text: String = "") {
        call.open(200, headers)
        write(text)
    }

    func write(_ text: String) {
        call.write(text)
        wait(0)
    }

    func end(_ error: (any Error)? = nil) {
        call.end(error)
        wait(0)
    }
}

extension FeedCursor<Note> {
    static var afterID: FeedCursor<Note> { .body(sentAs: .query("after")) { String($0.id) } }
}

func json(_ id: Int) -> String { #"{"id":\#(id)}"# }

func jsonLines(_ ids: some Sequence<Int>) -> String { ids.map { json($0) + "\n" }.joined() }
