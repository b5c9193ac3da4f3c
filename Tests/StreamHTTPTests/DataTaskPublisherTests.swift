import FeedServer
import Foundation
import Stream
import StreamTesting
import Testing

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

struct DataTaskPublisherTests {
    @Test(arguments: [200, 404, 401])
    func publishesAnyStatusAtTheFirstDemand(status: Int) async throws {
        let site = try await Site(.urlSession) { _, _, connection in
            connection.respond(status, headers: ["WWW-Authenticate": "Basic realm=\"notes\""], text: "body")
        }
        let idle = URLSession.shared.dataTaskPublisher(for: site.url("/idle")).record(demand: .none)
        let replies = URLSession.shared.dataTaskPublisher(for: site.url()).record(demand: .max(1))
        replies.request(.max(1))
        #expect(try await replies.end() == nil)
        #expect(replies.values.map { ($0.response as? HTTPURLResponse)?.statusCode } == [status])
        #expect(status == 401 || replies.values.first?.data == Data("body".utf8))
        #expect(site.requests.map(\.target) == ["/"])
        idle.cancel()
    }

    @Test func failsWithAURLError() async throws {
        let url = URL(string: "http://127.0.0.1:\(try ServerProcess.reservePort())/")!
        #expect(try await URLSession.shared.dataTaskPublisher(for: url).record().end()?.code == .cannotConnectToHost)
    }

    @Test(arguments: [Double.infinity, .nan, 1e18])
    func anExtremeTimeoutDoesNotCrash(timeout: Double) async throws {
        let site = try await Site(.urlSession) { $2.respond(text: json(1)) }
        var request = URLRequest(url: site.url())
        request.timeoutInterval = timeout
        #expect(try await URLSession.shared.dataTaskPublisher(for: request).record().first(1).count == 1)
        let configuration = URLSessionConfiguration.ephemeral
        configuration.timeoutIntervalForRequest = timeout
        let error = try await URLSession(configuration: configuration).dataTaskPublisher(for: site.url()).record().end()
        #expect(error?.localizedDescription.contains("timeoutIntervalForRequest") == true)
        let transport = URLSessionTransport(configuration: configuration)
        #expect(try await site.poll { $0.transport = transport }.ids == [1])
    }

    @Test func aTimeoutUnderASecondIsWaitedOut() async throws {
        let site = try await Site(.urlSession) { $2.waitForClose(seconds: 600) }
        let start = ContinuousClock.now
        let replies = URLSession.shared.dataTaskPublisher(for: URLRequest(url: site.url(), timeoutInterval: 0.5))
            .record()
        #expect(try await replies.end()?.code == .timedOut)
        #expect(ContinuousClock.now - start >= .milliseconds(500))
        withExtendedLifetime(site) {}
    }

    @Test func cancellingClosesTheConnection() async throws {
        let site = try await Site(.urlSession) { $2.waitForClose(seconds: 600) }
        let replies = URLSession.shared.dataTaskPublisher(for: site.url()).record()
        try await eventually { site.requests.count == 1 }
        replies.cancel()
        try await eventually { site.server.connectionCount == 0 }
        #expect(replies.completion == nil)
    }
}
