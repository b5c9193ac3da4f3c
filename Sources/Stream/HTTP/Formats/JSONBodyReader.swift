import Foundation

/// Reads a whole body as one message.
struct JSONBodyReader<Message: Decodable>: BodyReader {
    private let decoder: MessageDecoder<Message>
    private let maximumSize: Int
    private let mayHideTruncation: Bool
    private let readsBlankAsNull: Bool
    private var body: Data? = Data()

    init(response: FeedResponse, options: FeedOptions, readsBlankAsNull: Bool = false) throws(FeedError) {
        self.readsBlankAsNull = readsBlankAsNull || options.acceptedStatuses.contains(response.statusCode)
        decoder = MessageDecoder(decoder: options.decoder)
        mayHideTruncation = response.mayHideTruncation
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
        guard text.firstVisibleByte == nil else {
            return mayHideTruncation ? try decoder.decodeLast(text) : decoder.decode(text)
        }
        if readsBlankAsNull { return decoder.decodeBlank() }
        // The position must not pass a message that may have been cut down to nothing.
        return mayHideTruncation ? nil : .blank
    }

    private var markSize: Int { LineSplitter.byteOrderMark.count }

    private func checkSize(_ size: Int) throws(FeedError) {
        guard size <= maximumSize else { throw .messageTooLarge(limit: maximumSize) }
    }
}
