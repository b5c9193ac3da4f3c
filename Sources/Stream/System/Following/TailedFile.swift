/// One file that a `FileTailPublisher` is reading, whatever it is called by now.
struct TailedFile {
    typealias Failure = FileTailPublisher.Failure

    private(set) var file: OpenFile
    private(set) var head: FileSample
    /// Whether the file no longer has what was read from it.
    private(set) var isTruncated = false
    /// Whether nothing more will be read, so that the last line needs no ending.
    var isAtEnd = false
    var copiedFrom: UInt64?
    /// When it last grew, or was superseded.
    var quietSince: SchedulerInstant
    private let rules: TextLines.Rules
    private var lines: TextLines
    private var readOffset: Int64
    /// It is read again with each chunk, to notice a file that was truncated and has already grown back.
    private var overlap: FileSample
    private var headMark: Bookmark.Head
    /// The last line that was given, with no bytes if they cannot be checked.
    private var lastRange: Range<Int64>
    private var lastLine: FileSample
    private var startsInLine = false
    private var hasReportedDamage = false

    /// Starts with the first line. Returns nil if the file has no data yet.
    init?(_ file: OpenFile, rules: TextLines.Rules, now: SchedulerInstant) throws(Failure) {
        guard let head = try file.head() else { return nil }
        (self.file, self.head, self.rules, quietSince) = (file, head, rules, now)
        headMark = Bookmark.Head(head.bytes, at: head.offset)
        (lines, readOffset, overlap) = (TextLines(rules, offset: head.offset), head.offset, head)
        (lastRange, lastLine) = (head.offset..<head.offset, FileSample(offset: head.offset, bytes: []))
    }

    /// How far its lines have been given.
    var mark: Bookmark {
        Bookmark(
            inode: file.inode, birth: file.birth, head: headMark, start: lastLine.offset, end: lastLine.end,
            line: lastLine.firstLine?.digest ?? 0, isInLine: startsInLine ? true : nil, copiedFrom: copiedFrom)
    }

    /// The mark once it is closed, which is past any half line.
    var finalMark: Bookmark {
        var mark = mark
        if mark.end < readOffset { (mark.start, mark.end, mark.line) = (readOffset, readOffset, 0) }
        return mark
    }

    var endsInHalfLine: Bool { lines.isInLine }

    func context(earlier: [Bookmark], later: [Bookmark], horizon: Int64?, lastChange: Int64?) -> PositionContext {
        let mark = Bookmark(
            inode: file.inode, birth: file.birth, head: headMark, start: 0, end: 0, copiedFrom: copiedFrom)
        return PositionContext(file: mark, earlier: earlier, later: later, horizon: horizon, lastChange: lastChange)
    }

    mutating func nextLine(restart: FileTailPublisher.Restart?, context: PositionContext) throws(Failure)
        -> FileTailPublisher.Line?
    {
        do {
            guard let text = try lines.next(isAtEnd: isAtEnd && !file.isDamaged) else { return nil }
            lastRange = (lines.isCut || lines.start < head.offset ? lines.end : lines.start)..<lines.end
            return FileTailPublisher.Line(
                text: text, isCut: lines.isCut, restart: restart, range: lastRange, context: context)
        } catch {
            throw failure(for: error)
        }
    }

    /// Brings `mark` up to date, once `nextLine` has given nil.
    mutating func noteLastLine() {
        guard lastRange.upperBound != lastLine.end else { return }
        (lastLine, startsInLine) = (FileSample(offset: lastRange.lowerBound, bytes: lines.bytes(in: lastRange)), false)
    }

    /// Reads one chunk, and returns whether there was any.
    mutating func read() throws(Failure) -> Bool {
        guard !isTruncated else { return false }
        let bytes = try file.bytes(upTo: overlap.bytes.count + OpenFile.chunkSize, at: overlap.offset)
        isTruncated = !bytes.starts(with: overlap.bytes)
        let added = bytes.dropFirst(Int(readOffset - overlap.offset))
        guard !isTruncated, !added.isEmpty else { return false }
        if head.bytes.count < Bookmark.Head.fullLength, readOffset <= head.end {
            head.bytes += added.dropFirst(Int(head.end - readOffset)).prefix(
                Bookmark.Head.fullLength - head.bytes.count)
            headMark = Bookmark.Head(head.bytes, at: head.offset)
        }
        lines.append(bytes, from: added.startIndex)
        readOffset += Int64(added.count)
        let kept = Array(bytes.suffix(Bookmark.Head.fullLength))
        overlap = FileSample(offset: readOffset - Int64(kept.count), bytes: kept)
        return true
    }

    /// True once, when all that a damaged archive has left has been read.
    mutating func takeDamage() -> Bool { file.isDamaged && !exchange(&hasReportedDamage, with: true) }

    /// Whether a file with this status has nothing that is yet to be read.
    func hasRead(allOf status: FileStatus) -> Bool { !isTruncated && (file.isArchive || status.size == readOffset) }

    private func failure(for fault: TextLines.Fault) -> Failure {
        fault == .utf16
            ? .utf16(path: file.path) : .lineTooLong(path: file.path, offset: max(lines.start, 0), limit: rules.limit)
    }
}

// Going on from another place, or in another file.
extension TailedFile {
    /// Goes on after `mark`, and returns whether the file has it.
    mutating func resume(after mark: Bookmark) throws(Failure) -> Bool {
        copiedFrom = mark.copiedFrom
        if mark.end > head.offset {
            try move(to: mark.end, isInLine: mark.isInLine == true)
            let bytes = try file.bytes(upTo: Int(mark.end - mark.start), at: mark.start)
            (lastRange, lastLine) = (mark.start..<mark.end, FileSample(offset: mark.start, bytes: bytes))
        }
        // Checked last, in case the file has been truncated meanwhile.
        return try file.has(mark, limit: rules.limit) && lastLine.end == lastRange.upperBound
    }

    /// Leaves out each line that begins before `size`.
    mutating func skip(upTo size: Int64) throws(Failure) {
        if TextLines.isUTF16(startingWith: head.bytes) { throw failure(for: .utf16) }
        let before = try file.sample(endingAt: size)
        guard size > head.offset, before.end == size, before.bytes != LineSplitter.byteOrderMark else { return }
        try move(to: size, isInLine: before.bytes.last != .lineFeed && before.bytes.last != .carriageReturn)
    }

    /// Takes the half line in which `previous` ends as the start of its own first line.
    mutating func takeHalfLine(of previous: TailedFile) {
        guard previous.endsInHalfLine || previous.lines.endsInCarriageReturn, !previous.file.isDamaged else { return }
        lines = previous.lines
        lines.goOn(at: readOffset)
    }

    /// Goes on in a copy of the file, or at its end if it has less than was read.
    mutating func move(toCopy copy: OpenFile) throws(Failure) {
        let size = try copy.length()
        let sample = try copy.sample(endingAt: min(size, readOffset))
        (file, isTruncated, overlap, readOffset) = (copy, false, sample, sample.end)
        lines.goOn(at: readOffset)
        if size < lastLine.end { (lastRange, lastLine) = (size..<size, FileSample(offset: size, bytes: [])) }
        head.bytes = Array(head.bytes.prefix(Int(clamping: max(0, size - head.offset))))
        headMark = Bookmark.Head(head.bytes, at: head.offset)
    }

    func likeness(of other: OpenFile) throws(Failure) -> ReadingPlan.Likeness {
        // The start comes first, since anything else may take reading a whole archive.
        let start = try other.bytes(upTo: head.bytes.count, at: head.offset)
        guard !start.isEmpty, head.bytes.starts(with: start) else { return .none }
        if start.count == head.bytes.count, try other.has(overlap) { return .whole }
        guard try other.length() < max(readOffset, head.end) else { return .none }
        if isTruncated { return .start }
        return try other.isStart(of: file) ? .start : .none
    }

    private mutating func move(to offset: Int64, isInLine: Bool) throws(Failure) {
        overlap = try file.sample(endingAt: offset)
        (readOffset, startsInLine) = (offset, isInLine)
        lines = TextLines(rules, offset: offset, isInLine: isInLine, after: overlap.bytes.last)
        (lastRange, lastLine) = (offset..<offset, FileSample(offset: offset, bytes: []))
    }
}
