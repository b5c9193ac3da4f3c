import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Reads a whole body as one message.
struct JSONBodyReader<Message: Decodable>: BodyReader {
    private let decoder: MessageDecoder<Message>
    private let maximumSize: Int
    private var body: Data? = Data()

    init(response: FeedResponse, options: FeedOptions) throws(FeedError) {
        decoder = MessageDecoder(decoder: options.decoder, mayHideTruncation: response.mayHideTruncation)
        maximumSize = options.maximumMessageSize
        let declaredSize: Int = response.headers["Content-Length"].flatMap { Int($0) } ?? 0
        if response.headers["Content-Encoding"] == nil { try checkSize(max(declaredSize, 0) - markSize) }
    }

    mutating func append(_ bytes: Data) {
        body?.append(bytes)
    }

    mutating func next(isComplete: Bool) throws(FeedError) -> BodyItem<Message>? {
        try checkSize((body?.count ?? 0) - markSize)
        guard isComplete, var text: Data = body.take() else { return nil }
        if text.starts(with: LineSplitter.byteOrderMark) { text = Data(text.dropFirst(markSize)) }
        try checkSize(text.count)
        guard text.firstVisibleByte == nil else { return try decoder.decodeLast(text) }
        // The position must not pass a message that may have been cut down to nothing.
        return decoder.mayHideTruncation ? nil : .blank
    }

    private var markSize: Int { LineSplitter.byteOrderMark.count }

    private func checkSize(_ size: Int) throws(FeedError) {
        guard size <= maximumSize else { throw .messageTooLarge(limit: maximumSize) }
    }
}

/// Reads each line that is not blank as a message.
struct JSONLinesReader<Message: Decodable>: BodyReader {
    private let decoder: MessageDecoder<Message>
    private let maximumSize: Int
    private var lines: LineSplitter

    init(response: FeedResponse, options: FeedOptions) {
        decoder = MessageDecoder(decoder: options.decoder, mayHideTruncation: response.mayHideTruncation)
        maximumSize = options.maximumMessageSize
        lines = LineSplitter(maximumLength: maximumSize)
    }

    mutating func append(_ bytes: Data) {
        bytes.withUnsafeBytes { lines.append($0) }
    }

    mutating func next(isComplete: Bool) throws(FeedError) -> BodyItem<Message>? {
        while let line: [UInt8] = try lines.nextLine(orFailOver: maximumSize) {
            if line.firstVisibleByte != nil { return decoder.decode(Data(line)) }
        }
        guard isComplete, let line: [UInt8] = try lines.unterminatedLine(orFailOver: maximumSize),
            line.firstVisibleByte != nil
        else { return nil }
        return try decoder.decodeLast(Data(line))
    }
}

/// Decodes one message, and says in plain words why it could not.
private struct MessageDecoder<Message: Decodable> {
    let decoder: JSONDecoder
    let mayHideTruncation: Bool

    func decode(_ text: Data) -> BodyItem<Message> {
        do {
            return .message(try decoder.decode(Message.self, from: text))
        } catch {
            return .undecodable(
                .wrongFormat(text, expected: "JSON", underlying: error)
                    ?? FeedError(
                        .decoding, "cannot decode \(Message.self): \(explain(error))", underlying: error, body: text)
            )
        }
    }

    /// Decodes the text at the end of a body, where a dropped connection can look like a bad message.
    func decodeLast(_ text: Data) throws(FeedError) -> BodyItem<Message> {
        let item: BodyItem<Message> = decode(text)
        if case .undecodable = item, mayHideTruncation, endsInsideValue(text) {
            throw .connection(.networkConnectionLost, "the reply ended in the middle of a message")
        }
        return item
    }

    private func endsInsideValue(_ text: Data) -> Bool {
        guard let first: UInt8 = text.firstVisibleByte, #"{[""#.utf8.contains(first) else { return false }
        var depth: Int = 0
        var isInString: Bool = false
        var isEscaped: Bool = false
        for byte in text {
            switch byte {
            case _ where isEscaped: isEscaped = false
            case UInt8(ascii: "\""): isInString.toggle()
            case _ where isInString: isEscaped = byte == UInt8(ascii: "\\")
            case UInt8(ascii: "{"), UInt8(ascii: "["): depth += 1
            case UInt8(ascii: "}"), UInt8(ascii: "]"): depth -= 1
            default: break
            }
        }
        return depth > 0 || isInString
    }

    private func explain(_ error: any Error) -> String {
        switch error as? DecodingError {
        case .keyNotFound(let key, let context):
            return "\(path(context.codingPath + [key])) is missing"
        case .typeMismatch(_, let context), .valueNotFound(_, let context), .dataCorrupted(let context):
            let detail: String? = (context.underlyingError as NSError?)?.userInfo[NSDebugDescriptionErrorKey] as? String
            let cause: String = detail.map { "not valid JSON: \($0)" } ?? context.debugDescription
            let place: String = context.codingPath.isEmpty ? "" : "at \(path(context.codingPath)): "
            return place + (cause.hasSuffix(".") ? String(cause.dropLast()) : cause)
        default:
            return String(describing: error)
        }
    }

    private func path(_ keys: [any CodingKey]) -> String {
        keys.reduce(into: "") { path, key in
            path += key.intValue.map { "[\($0)]" } ?? (path.isEmpty ? key.stringValue : ".\(key.stringValue)")
        }
    }
}
