import Foundation

/// Reads each line that is not blank as a message.
struct JSONLinesReader<Message: Decodable>: BodyReader {
    private let decoder: MessageDecoder<Message>
    private let maximumSize: Int
    private var lines: LineSplitter

    init(options: FeedOptions) {
        decoder = MessageDecoder(decoder: options.decoder)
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
        // A gateway may frame a cut stream as a whole one, so the framing proves nothing.
        return try decoder.decodeLast(Data(line))
    }
}
