/// What counts as an answer, and what a status says.
///
/// Only the origin's final reply counts, so a transport keeps back what a proxy says to CONNECT. The status alone
/// settles nothing: a stream's messages count one by one, and any other reply only once it has ended cleanly.
enum Answer {
    /// The real reply is still to come.
    case interim
    case content
    case nothingNew
    case redirect
    case refusal

    init(status: Int, to request: FeedRequest, style: FeedStyle, accepting accepted: Set<Int>) {
        // A 301 or 302 turns a POST into a GET, and the value that it carries would be lost without a word.
        let carriesValue = style == .posting || (style == .request && request.method == "POST")
        self =
            switch status {
            case 101 where style == .webSocket: .content
            case ..<200: .interim
            case _ where style == .webSocket: [301, 302, 303, 307, 308].contains(status) ? .redirect : .refusal
            case _ where accepted.contains(status): .content
            case 204 where style.isPolling, 304 where style.isPolling, 408 where style.isPolling: .nothingNew
            // For any method but GET and HEAD, this is how HTTP says that the validators still match.
            case 412 where style.isPolling && request.hasValidators && !request.isRead: .nothingNew
            case 200..<300: .content
            case 303 where style == .posting: .content
            case 301, 302: carriesValue ? .refusal : .redirect
            case 303, 307, 308: .redirect
            default: .refusal
            }
    }
}

extension FeedRequest {
    fileprivate var hasValidators: Bool { headers["If-None-Match"] != nil || headers["If-Modified-Since"] != nil }
}
