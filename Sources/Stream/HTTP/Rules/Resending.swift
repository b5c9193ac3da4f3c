import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// What may be sent again. The first row that fits decides.
///
/// | The request | Again? |
/// |---|---|
/// | Is a long poll, or goes on from a position | Yes |
/// | Is for JSON lines with no cursor, and has delivered or ended | No: it would repeat messages |
/// | Is idempotent, or provably never left | Yes |
/// | Any other | Only if the caller set a retry policy |
struct Resending {
    private let style: FeedStyle
    private let hasCursor: Bool
    private let wasAskedFor: Bool

    init<Message>(_ feed: Feed<Message>) {
        style = feed.style
        hasCursor = feed.cursor != nil
        wasAskedFor = feed.options.retry != nil
    }

    func isAllowed(after outcome: Outcome, hasPosition: Bool) -> Bool {
        if style.isPolling || hasPosition { return true }
        if style == .lines, !hasCursor, outcome.progress != .none || outcome.failure == nil { return false }
        return !outcome.mayHaveHadEffect || wasAskedFor
    }
}

extension FeedError {
    /// Whether the transport got no connection to send the request on.
    var provesNothingWasSent: Bool {
        kind == .transport && [.cannotFindHost, .dnsLookupFailed, .cannotConnectToHost].contains(networkCode)
    }
}
