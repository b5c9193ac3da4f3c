import Foundation

/// Picks the origin's response from those that URLSession reports for one task.
///
/// On Linux, what a proxy says to CONNECT is reported just like the reply. So where there may be a tunnel, the first
/// response counts only once a body or a clean end follows it, and a second one takes its place.
enum ResponseFilter {
    case expectingOrigin
    case expectingProxyOrOrigin
    case doubting(FeedResponse)
    case passedOn
    case over

    init(for url: URL) {
        #if canImport(FoundationNetworking)
            let variables = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]
            let mayTunnel = url.scheme?.lowercased() == "https" && variables.contains { getenv($0) != nil }
            self = mayTunnel ? .expectingProxyOrOrigin : .expectingOrigin
        #else
            self = .expectingOrigin
        #endif
    }

    var isOver: Bool { if case .over = self { true } else { false } }

    /// Takes a response, and gives it back if it is known to be the origin's.
    mutating func take(_ response: FeedResponse) -> FeedResponse? {
        guard case .expectingProxyOrOrigin = self else { return confirm(response) }
        self = .doubting(response)
        return nil
    }

    /// Gives the response to pass on, now that the origin is known to have answered: `latest`, or the one in doubt.
    mutating func confirm(_ latest: @autoclosure () -> FeedResponse? = nil) -> FeedResponse? {
        let response: FeedResponse? =
            switch self {
            case .expectingOrigin, .expectingProxyOrOrigin: latest()
            case .doubting(let doubted): latest() ?? doubted
            case .passedOn, .over: nil
            }
        if response != nil { self = .passedOn }
        return response
    }

    /// Gives the response to pass on ahead of a failure.
    mutating func fail(after latest: FeedResponse?) -> FeedResponse? {
        if case .expectingOrigin = self { confirm(latest) } else { nil }
    }

    mutating func end() { self = .over }
}
