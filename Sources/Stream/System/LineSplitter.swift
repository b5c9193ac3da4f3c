/// Cuts bytes into lines as they arrive, with the same result however they are split into chunks.
///
/// Each byte is scanned once. Lines come without their ending, and the first without a UTF-8 byte-order mark.
struct LineSplitter {
    /// A line is longer than the limit. It is thrown as soon as that is certain, not when the line ends.
    struct LineTooLong: Error {}

    static let byteOrderMark: [UInt8] = [0xEF, 0xBB, 0xBF]

    private let maximumLength: Int
    private let endsAtCarriageReturn: Bool
    private var buffer: [UInt8] = []
    /// Where in the input the buffer starts.
    private var bufferOffset: Int64
    private var lineStart = 0
    private var scanned = 0
    private var followsCarriageReturn = false

    /// LF and CRLF always end a line. With `endsAtCarriageReturn`, so does a CR alone.
    init(maximumLength: Int, endsAtCarriageReturn: Bool = false, offset: Int64 = 0) {
        self.maximumLength = maximumLength
        self.endsAtCarriageReturn = endsAtCarriageReturn
        bufferOffset = offset
    }

    /// Where in the input the next line starts.
    var offset: Int64 { bufferOffset + Int64(lineStart) }

    mutating func append(_ bytes: some Sequence<UInt8>) {
        // Moving no more bytes than were consumed keeps the total work linear.
        if lineStart > 0, lineStart >= buffer.count - lineStart {
            buffer.removeFirst(lineStart)
            bufferOffset = offset
            scanned -= lineStart
            lineStart = 0
        }
        buffer.append(contentsOf: bytes)
    }

    /// The next complete line, or nil until more bytes are appended.
    mutating func nextLine() throws(LineTooLong) -> [UInt8]? { try nextRange().map { Array(buffer[$0]) } }

    /// What follows the last line ending, if anything. Call it at the end of the input, once `nextLine` gives nil.
    mutating func unterminatedLine() throws(LineTooLong) -> [UInt8]? {
        try unterminatedRange().map { Array(buffer[$0]) }
    }

    /// The next line as text, in which invalid UTF-8 is U+FFFD. Only at the end of the input does it need no ending.
    mutating func nextText(isAtEnd: Bool) throws(LineTooLong) -> String? {
        var range = try nextRange()
        if range == nil, isAtEnd { range = try unterminatedRange() }
        guard let range else { return nil }
        return buffer.withUnsafeBufferPointer {
            String(decoding: UnsafeBufferPointer(rebasing: $0[range]), as: UTF8.self)
        }
    }

    private mutating func nextRange() throws(LineTooLong) -> Range<Int>? {
        if followsCarriageReturn, lineStart < buffer.count {
            followsCarriageReturn = false
            if buffer[lineStart] == .lineFeed {
                lineStart += 1
                scanned = lineStart
            }
        }
        guard let end = findLineEnd() else {
            scanned = buffer.count
            // A byte-order mark and the CR of a CRLF may yet be taken off.
            if buffer.count - lineStart - Self.byteOrderMark.count - 1 > maximumLength { throw LineTooLong() }
            return nil
        }
        followsCarriageReturn = buffer[end] == .carriageReturn
        return try takeLine(upTo: end, resumingAt: end + 1)
    }

    private mutating func unterminatedRange() throws(LineTooLong) -> Range<Int>? {
        let range = try takeLine(upTo: buffer.count, resumingAt: buffer.count)
        return range.isEmpty ? nil : range
    }

    private func findLineEnd() -> Int? {
        buffer.withUnsafeBufferPointer { bytes in
            guard endsAtCarriageReturn else { return bytes.firstIndex(of: .lineFeed, from: scanned) }
            var index = scanned
            while index < bytes.count {
                if bytes[index] == .lineFeed || bytes[index] == .carriageReturn { return index }
                index += 1
            }
            return nil
        }
    }

    private mutating func takeLine(upTo end: Int, resumingAt next: Int) throws(LineTooLong) -> Range<Int> {
        var (first, last) = (lineStart, end)
        if offset == 0, buffer[..<end].starts(with: Self.byteOrderMark) { first += Self.byteOrderMark.count }
        if last > first, buffer[last - 1] == .carriageReturn { last -= 1 }
        guard last - first <= maximumLength else { throw LineTooLong() }
        lineStart = next
        scanned = next
        return first..<last
    }
}

extension UInt8 {
    static var lineFeed: UInt8 { 0x0A }
    static var carriageReturn: UInt8 { 0x0D }
}
