import Foundation

/// Parses `text/event-stream` by the rules of the WHATWG HTML standard.
struct EventStreamReader: BodyReader {
    private let maximumSize: Int
    private var lines: LineSplitter
    private var data: [UInt8]?
    private var type: String = ""
    private var lastEventID: String
    private var hasNewID: Bool = false
    /// A body with another Content-Type is accepted if it starts as an event stream does.
    private var isKnownToBeEvents: Bool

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
        while let line: [UInt8] = try lines.nextLine(orFailOver: maximumSize) {
            if let item: BodyItem<ServerSentEvent> = line.isEmpty ? endEvent() : try readField(line) { return item }
        }
        // An event that the stream never ended is discarded, but it may show that this was no event stream.
        if isComplete, !isKnownToBeEvents, let rest: [UInt8] = try lines.unterminatedLine(orFailOver: maximumSize) {
            _ = try readField(rest)
        }
        return nil
    }

    private mutating func readField(_ line: [UInt8]) throws(FeedError) -> BodyItem<ServerSentEvent>? {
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
            guard !isKnownToBeEvents, line.firstVisibleByte != nil else { return nil }
            throw .wrongFormat(Data(line), expected: "an event stream")
                ?? FeedError(.decoding, "the reply is not an event stream", body: Data(line))
        }
        isKnownToBeEvents = true
        return item
    }

    private mutating func endEvent() -> BodyItem<ServerSentEvent>? {
        defer {
            type = ""
            hasNewID = false
        }
        guard let bytes: [UInt8] = data.take() else { return hasNewID ? .position(lastEventID) : nil }
        return .message(
            ServerSentEvent(
                data: String(decoding: bytes, as: UTF8.self),
                id: lastEventID.isEmpty ? nil : lastEventID,
                type: type.isEmpty ? "message" : type
            )
        )
    }
}
