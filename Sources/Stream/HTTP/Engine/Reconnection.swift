/// Works out how long a feed waits between one request and the next.
struct Reconnection {
    /// A connection that stayed open for this many seconds was a success, even if it carried no message.
    static let stableTime: Double = 1

    private let policy: RetryPolicy
    private let longestRequestedWait: Double
    private var failureCount: Int = 0
    /// The wait that an event stream has asked for.
    var reconnectionTime: Double?
    /// The least time between the starts of two polls, if the first brings nothing new.
    private(set) var idleSpacing: Double = 0.1

    init(options: FeedOptions, style: FeedStyle) {
        policy = options.retry ?? (style == .posting ? .never : .exponential())
        longestRequestedWait = options.maximumRetryAfter
    }

    mutating func noteSuccess() {
        failureCount = 0
    }

    mutating func notePoll(broughtNews: Bool) {
        noteSuccess()
        idleSpacing = broughtNews ? 0.1 : min(idleSpacing * 2, 1)
    }

    /// The seconds to wait before trying again, or nil to give up.
    mutating func delay(after error: FeedError, response: FeedResponse?) -> Double? {
        guard error.kind == .transport || error.kind == .status || error.kind == .preparation else { return nil }
        failureCount += 1
        guard
            var delay: Double = policy.delay(
                beforeRetry: failureCount, after: error, retriesByDefault: error.isTransient)
        else { return nil }
        if let requested: Double = reconnectionTime.map({ min($0, longestRequestedWait) }) {
            // Backing off after the first failure keeps `retry: 0` from causing a busy loop.
            delay = failureCount == 1 ? requested : max(delay, requested)
        }
        guard error.kind == .status, let requested: Double = response?.retryAfter else { return delay }
        return max(delay, min(requested, longestRequestedWait))
    }
}
