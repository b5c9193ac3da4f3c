/// What sets the kinds of feed apart, beyond the format of their bodies.
enum FeedStyle: Equatable {
    /// One message a reply.
    case polling(interval: Double)
    case events
    case lines
    /// One request, which is done when the server accepts it.
    case posting

    var isStream: Bool { self == .events || self == .lines }

    func accepts(status: Int) -> Bool {
        (200..<300).contains(status) || isNothingNew(status: status) || (self == .posting && status == 303)
    }

    func isNothingNew(status: Int) -> Bool {
        guard case .polling = self else { return false }
        return status == 204 || status == 304 || status == 408
    }

    /// A 301 or 302 would turn a POST into a GET, and its value would be lost without a word.
    func follows(status: Int) -> Bool {
        status == 307 || status == 308 || (self != .posting && (301...303).contains(status))
    }
}
