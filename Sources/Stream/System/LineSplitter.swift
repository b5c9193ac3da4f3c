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
    private var lineStart: Int = 0
    private var scanned: Int = 0
    private var isFirstLine: Bool = true
    private var followsCarriageReturn: Bool = false

    /// LF and CRLF always end a line. With `endsAtCarriageReturn`, so does a CR alone.
    init(maximumLength: Int, endsAtCarriageReturn: Bool = false) {
        self.maximumLength = maximumLength
        self.endsAtCarriageReturn = endsAtCarriageReturn
    }

    mutating func append(_ bytes: some Sequence<UInt8>) {
        // Moving no more bytes than were consumed keeps the total work linear.
        if lineStart > 0, lineStart >= buffer.count - lineStart {
            buffer.removeFirst(lineStart)
            scanned -= lineStart
            lineStart = 0
        }
        buffer.append(contentsOf: bytes)
    }

    /// The next complete line, or nil until more bytes are appended.
    mutating func nextLine() throws(LineTooLong) -> [UInt8]? {
        if followsCarriageReturn, lineStart < buffer.count {
            followsCarriageReturn = false
            if buffer[lineStart] == .lineFeed {
                lineStart += 1
                scanned = lineStart
            }
        }
        guard let end: Int = findLineEnd() else {
            scanned = buffer.count
            // A byte-order mark and the CR of a CRLF may yet be taken off.
            if buffer.count - lineStart - Self.byteOrderMark.count - 1 > maximumLength { throw LineTooLong() }
            return nil
        }
        followsCarriageReturn = buffer[end] == .carriageReturn
        return try takeLine(upTo: end, resumingAt: end + 1)
    }

    /// What follows the last line ending, if anything. Call it at the end of the input, once `nextLine` gives nil.
    mutating func unterminatedLine() throws(LineTooLong) -> [UInt8]? {
        let line: [UInt8] = try takeLine(upTo: buffer.count, resumingAt: buffer.count)
        return line.isEmpty ? nil : line
    }

    private func findLineEnd() -> Int? {
        let otherEnding: UInt8 = endsAtCarriageReturn ? .carriageReturn : .lineFeed
        return buffer.withUnsafeBufferPointer { bytes in
            var index: Int = scanned
            while index < bytes.count {
                if bytes[index] == .lineFeed || bytes[index] == otherEnding { return index }
                index += 1
            }
            return nil
        }
    }

    private mutating func takeLine(upTo end: Int, resumingAt next: Int) throws(LineTooLong) -> [UInt8] {
        var line: ArraySlice<UInt8> = buffer[lineStart..<end]
        if isFirstLine, line.starts(with: Self.byteOrderMark) { line = line.dropFirst(Self.byteOrderMark.count) }
        if line.last == .carriageReturn { line = line.dropLast() }
        isFirstLine = false
        lineStart = next
        scanned = next
        guard line.count <= maximumLength else { throw LineTooLong() }
        return Array(line)
    }
}

extension UInt8 {
    static var lineFeed: UInt8 { 0x0A }
    static var carriageReturn: UInt8 { 0x0D }
}
