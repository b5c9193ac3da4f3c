import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Parses `text/event-stream` by the rules of the WHATWG HTML standard.
///
/// The standard has a client discard what is left at the end. Here that is a failure, so that it is never a finish.
struct EventStreamReader: BodyReader {
    private let maximumSize: Int
    private var lines: LineSplitter
    /// That of the event that has not ended yet.
    private(set) var data: [UInt8]?
    private var type: String = ""
    private var lastEventID: String
    private var hasNewID: Bool = false
    /// A body with another Content-Type is accepted if it starts as an event stream does.
    private var isKnownToBeEvents: Bool
    /// The start of what has come since the last event, other than comments and `retry`.
    private var leftover: [UInt8] = []
    /// Whether `leftover` starts as JSON or HTML does, and so cannot be an event that a blank line ends.
    private var isLeftoverForeign = false
    private var hasSeenField = false

    init(response: FeedResponse, lastEventID: String?, maximumSize: Int) {
        self.maximumSize = maximumSize
        self.lastEventID = lastEventID ?? ""
        isKnownToBeEvents = response.headers["Content-Type"]?.lowercased().contains("text/event-stream") ?? false
        let prefixSize: Int = "data: ".utf8.count
        lines = LineSplitter(
            maximumLength: min(maximumSize, .max - prefixSize) + prefixSize, endsAtCarriageReturn: true)
    }

    mutating func append(_ bytes: Data) {
        bytes.withUnsafeBytes { lines.append($0) }
    }

    mutating func next(isComplete: Bool) throws(FeedError) -> BodyItem<ServerSentEvent>? {
        while let line = try lines.nextLine(orFailOver: maximumSize) {
            if let item = line.isEmpty ? endEvent() : try readField(line) { return item }
        }
        guard isComplete else { return nil }
        if let rest = try lines.unterminatedLine(orFailOver: maximumSize) {
            _ = try readField(rest, isEnded: false)
        }
        guard leftover.firstVisibleByte != nil else { return nil }
        guard isKnownToBeEvents else { throw notEvents }
        throw isLeftoverForeign || !hasSeenField
            ? .connection(.badServerResponse, "the stream ended with text that is no event", body: Data(leftover))
            : .connection(.networkConnectionLost, "the stream ended in the middle of an event", body: Data(leftover))
    }

    private var notEvents: FeedError {
        let text = Data(leftover.last == .lineFeed ? leftover.dropLast() : leftover[...])
        return .wrongFormat(text, expected: "an event stream")
            ?? FeedError(.decoding, "the reply is not an event stream", body: text)
    }

    private mutating func keep(_ line: [UInt8], isEnded: Bool) {
        leftover.append(contentsOf: line.prefix(FeedError.bodySize - leftover.count))
        if isEnded, leftover.count < FeedError.bodySize { leftover.append(.lineFeed) }
    }

    private mutating func readField(
        _ line: [UInt8], isEnded: Bool = true
    ) throws(FeedError) -> BodyItem<ServerSentEvent>? {
        let colon: Int = line.firstIndex(of: UInt8(ascii: ":")) ?? line.count
        var value: ArraySlice<UInt8> = line[colon...].dropFirst()
        if value.first == UInt8(ascii: " ") { value = value.dropFirst() }
        var item: BodyItem<ServerSentEvent>?
        switch String(decoding: line[..<colon], as: UTF8.self) {
        case "data":
            if data == nil { data = [] } else { data?.append(.lineFeed) }
            data?.append(contentsOf: value)
            guard data?.count ?? 0 <= maximumSize else { throw .messageTooLarge(limit: maximumSize) }
        case "event":
            type = String(decoding: value, as: UTF8.self)
        case "id":
            guard !value.contains(0) else { break }
            lastEventID = String(decoding: value, as: UTF8.self)
            hasNewID = true
        case "retry":
            guard value.allSatisfy({ $0 >= UInt8(ascii: "0") && $0 <= UInt8(ascii: "9") }) else { break }
            item = Double(String(decoding: value, as: UTF8.self)).map { .reconnectionTime($0 / 1000) }
        case "":
            break
        default:
            try readUnknown(line, isEnded: isEnded)
            return nil
        }
        if !isEnded || (colon > 0 && !line.starts(with: "retry".utf8)) { keep(line, isEnded: isEnded) }
        isKnownToBeEvents = true
        hasSeenField = true
        return item
    }

    private mutating func readUnknown(_ line: [UInt8], isEnded: Bool) throws(FeedError) {
        guard let first = line.firstVisibleByte else { return }
        if leftover.isEmpty { isLeftoverForeign = "{[<".utf8.contains(first) }
        keep(line, isEnded: isEnded)
        guard !isKnownToBeEvents else { return }
        // An error in indented JSON is of use only whole, so it is read up to the line that closes it.
        let isOpenJSON = leftover.starts(with: "{\n".utf8) && line != Array("}".utf8)
        guard isOpenJSON, leftover.count < FeedError.bodySize else { throw notEvents }
    }

    private mutating func endEvent() -> BodyItem<ServerSentEvent>? {
        defer {
            type = ""
            hasNewID = false
        }
        if data != nil || (hasSeenField && !isLeftoverForeign) {
            leftover.removeAll(keepingCapacity: true)
            isLeftoverForeign = false
        }
        guard let bytes = data.take() else { return hasNewID ? .position(lastEventID) : nil }
        return .message(
            ServerSentEvent(
                data: String(decoding: bytes, as: UTF8.self),
                id: lastEventID.isEmpty ? nil : lastEventID,
                type: type.isEmpty ? "message" : type
            )
        )
    }
}
