/// An open regular file, and what its content shows about which file it is.
struct OpenFile {
    typealias Failure = FileTailPublisher.Failure

    static let chunkSize: Int = 64 << 10

    let path: String
    let inode: UInt64
    let birth: Int64?
    private let descriptor: Descriptor
    private let archive: GzipFile?

    /// Returns nil if nothing is at `path`.
    init?(path: String, isGzip: Bool = false) throws(Failure) {
        let status: FileStatus
        do {
            guard let opened = try Descriptor(reading: path) else { return nil }
            (descriptor, status) = (opened, try opened.status())
        } catch {
            throw .unreadable(path: path, code: error.code)
        }
        guard status.isRegular else { throw .notAFile(path: path) }
        (self.path, inode, birth) = (path, status.inode, descriptor.birth)
        archive = isGzip ? GzipFile(descriptor) : nil
    }

    var isArchive: Bool { archive != nil }

    /// Whether reading has come to damage in an archive, which is then its end.
    var isDamaged: Bool { archive?.isDamaged == true }

    /// The size of the content. An archive has to be read to the end for it.
    func length() throws(Failure) -> Int64 {
        do {
            if let archive { return try archive.length() }
            return try descriptor.status().size
        } catch {
            throw .unreadable(path: path, code: error.code)
        }
    }

    func status() throws(Failure) -> FileStatus {
        do { return try descriptor.status() } catch { throw .unreadable(path: path, code: error.code) }
    }

    func bytes(upTo count: Int, at offset: Int64) throws(Failure) -> [UInt8] {
        do {
            if let archive { return try archive.bytes(upTo: count, at: offset) }
            return try descriptor.bytes(upTo: count, at: offset) ?? []
        } catch {
            throw .unreadable(path: path, code: error.code)
        }
    }

    /// What comes just before `offset`, or less if the file is shorter.
    func sample(endingAt offset: Int64) throws(Failure) -> FileSample {
        let start = max(0, offset - Int64(Bookmark.Head.fullLength))
        return FileSample(offset: start, bytes: try bytes(upTo: Int(offset - start), at: start))
    }

    /// The first bytes, or nil if there are none. A writer that does not append leaves NUL bytes in front of them when
    /// its file is truncated.
    func head() throws(Failure) -> FileSample? {
        var offset: Int64 = 0
        while true {
            if archive == nil { offset = descriptor.startOfData(from: offset) }
            let chunk = try bytes(upTo: Self.chunkSize, at: offset)
            if chunk.isEmpty { return nil }
            if let start = chunk.firstIndex(where: { $0 != 0 }) {
                let bytes = chunk[start...].prefix(Bookmark.Head.fullLength)
                return FileSample(offset: offset + Int64(start), bytes: Array(bytes))
            }
            offset += Int64(chunk.count)
        }
    }

    func has(_ sample: FileSample) throws(Failure) -> Bool {
        try bytes(upTo: sample.bytes.count, at: sample.offset) == sample.bytes
    }

    /// Whether `other` has this file's first and last bytes, in the same places.
    func isStart(of other: OpenFile) throws(Failure) -> Bool {
        guard let head = try head(), try other.has(head) else { return false }
        return try other.has(sample(endingAt: length()))
    }

    /// Whether it starts as the marked file did, and has the marked line in its place. No line over `limit` is read.
    func has(_ mark: Bookmark, limit: Int) throws(Failure) -> Bool {
        guard 0 <= mark.start, mark.start <= mark.end else { return false }
        // Leaves room for a byte-order mark and an ending, and for a limit that has been lowered since.
        let most = min(max(limit, 1 << 20), .max - 5) + 5
        if let head = mark.head {
            guard head.offset >= 0, (0...Bookmark.Head.fullLength).contains(head.length), head.offset <= mark.end,
                try Bookmark.Head(bytes(upTo: head.length, at: head.offset), at: head.offset) == head
            else { return false }
        } else if let firstLine = mark.firstLine {
            let start = try bytes(upTo: min(most, Int(clamping: mark.end)), at: 0)
            guard FileSample(offset: 0, bytes: start).firstLine?.digest == firstLine else { return false }
        }
        if mark.start == mark.end { return try bytes(upTo: 1, at: max(mark.end - 1, 0)).count >= min(mark.end, 1) }
        if !isArchive, try mark.end > length() { return false }
        let count = min(most, Int(clamping: mark.end - mark.start))
        let line = FileSample(offset: mark.start, bytes: try bytes(upTo: count, at: mark.start)).firstLine
        return line?.digest == mark.line && line?.end == mark.end
    }
}

/// Some bytes of a file, and where they are.
struct FileSample {
    var offset: Int64
    var bytes: [UInt8]

    var end: Int64 { offset + Int64(bytes.count) }

    /// The digest of the first line's text, and where that line ends.
    ///
    /// A CR inside does not end it, since positions that were saved when that was so have such lines.
    var firstLine: (digest: UInt32, end: Int64)? {
        var splitter = LineSplitter(maximumLength: .max, offset: offset)
        splitter.append(bytes)
        let text = (try? splitter.nextText(isAtEnd: true)) ?? ""
        return bytes.isEmpty ? nil : (fnv1a(text.utf8), splitter.offset)
    }
}
