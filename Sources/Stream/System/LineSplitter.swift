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

    /// What has been appended and not yet taken.
    var pending: ArraySlice<UInt8> { buffer[lineStart...] }

    /// The bytes at these places in the input, which must have been pending since the last `append`.
    func bytes(in range: Range<Int64>) -> [UInt8] {
        Array(buffer[Int(range.lowerBound - bufferOffset)..<Int(range.upperBound - bufferOffset)])
    }

    /// Takes what is pending to end at `offset` in the input.
    mutating func renumber(endingAt offset: Int64) { bufferOffset = offset - Int64(buffer.count) }

    mutating func skip(_ count: Int) {
        lineStart += count
        scanned = max(scanned, lineStart)
    }

    /// Drops what there is of the next line, and returns whether its ending was among that.
    mutating func skipLine() -> Bool {
        let end = findLineEnd()
        skip((end.map { $0 + 1 } ?? buffer.count) - lineStart)
        return end != nil
    }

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

    /// Appends `chunk` from `start` on. If it has the pending bytes before that, it is taken over and not copied.
    mutating func append(_ chunk: [UInt8], from start: Int) {
        let count = buffer.count - lineStart
        guard count <= start, chunk[start - count..<start] == pending else { return append(chunk[start...]) }
        let shift = start - count - lineStart
        (buffer, bufferOffset) = (chunk, bufferOffset - Int64(shift))
        (lineStart, scanned) = (lineStart + shift, scanned + shift)
    }

    /// The quick way to a line that is not the input's first, ends in LF, is within the limit and does not start with NUL.
    mutating func nextOrdinaryText() -> String? {
        let (start, from, limit) = (lineStart, scanned, maximumLength)
        let line = buffer.withUnsafeBufferPointer { bytes -> (text: String, next: Int)? in
            guard let end = bytes.firstIndex(of: .lineFeed, from: from), end - start <= limit, bytes[start] != 0
            else { return nil }
            let last = end > start && bytes[end - 1] == .carriageReturn ? end - 1 : end
            return (String(decoding: UnsafeBufferPointer(rebasing: bytes[start..<last]), as: UTF8.self), end + 1)
        }
        guard let line else { return nil }
        (lineStart, scanned) = (line.next, line.next)
        return line.text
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
