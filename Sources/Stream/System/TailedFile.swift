/// One open file of a `FileTailPublisher`, whatever it is called by now.
struct TailedFile {
    typealias Failure = FileTailPublisher.Failure

    enum Change {
        case grown, unchanged, truncated
    }

    private static let chunkSize: Int = 64 << 10
    /// This much of each read is read again, to notice a file that was truncated and has already grown back.
    private static let overlap: Int = 1 << 10

    let inode: UInt64
    /// What the next line will say.
    var restart: FileTailPublisher.Restart?
    /// Whether nothing more will be read, so that the last line needs no ending.
    var isAtEnd = false
    private let descriptor: Descriptor
    private let path: String
    private let limit: Int
    private var splitter: LineSplitter
    private var readOffset: Int64 = 0
    private var lastRead: ArraySlice<UInt8> = []
    private var firstLine: UInt32 = 0

    /// Returns nil if nothing is at `path`.
    init?(path: String, limit: Int) throws(Failure) {
        let status: FileStatus
        do {
            guard let opened = try Descriptor(reading: path) else { return nil }
            (descriptor, status) = (opened, try opened.status())
        } catch {
            throw .unreadable(path: path, code: error.code)
        }
        guard status.isRegular else { throw .notAFile(path: path) }
        (self.path, self.limit, inode) = (path, limit, status.inode)
        splitter = LineSplitter(maximumLength: limit)
    }

    func status() throws(Failure) -> FileStatus {
        do { return try descriptor.status() } catch { throw .unreadable(path: path, code: error.code) }
    }

    mutating func nextLine() throws(Failure) -> FileTailPublisher.Line? {
        let start = splitter.offset
        do {
            guard let text = try splitter.nextText(isAtEnd: isAtEnd) else { return nil }
            if start == 0 { firstLine = digest(text) }
            return FileTailPublisher.Line(
                text: text, restart: restart.take(), inode: inode, firstLine: firstLine, range: start..<splitter.offset)
        } catch {
            throw .lineTooLong(path: path, offset: start, limit: limit)
        }
    }

    mutating func read() throws(Failure) -> Change {
        let bytes: [UInt8]
        do {
            let start = readOffset - Int64(lastRead.count)
            bytes = try descriptor.bytes(upTo: lastRead.count + Self.chunkSize, at: start) ?? Array(lastRead)
        } catch {
            throw .unreadable(path: path, code: error.code)
        }
        guard bytes.prefix(lastRead.count) == lastRead else { return .truncated }
        let added = bytes[lastRead.count...]
        splitter.append(added)
        readOffset += Int64(added.count)
        lastRead = ArraySlice(Array(bytes.suffix(Self.overlap)))
        return added.isEmpty ? .unchanged : .grown
    }

    /// The same file, to be read from `offset`.
    func moved(to offset: Int64) -> TailedFile {
        var moved = self
        moved.splitter = LineSplitter(maximumLength: limit, offset: offset)
        (moved.readOffset, moved.lastRead, moved.isAtEnd) = (offset, [], false)
        return moved
    }

    /// The same file after `position`, if its first line and the line before that place are what they were.
    func resumed(from position: FileTailPublisher.Position) -> TailedFile? {
        var head = moved(to: 0)
        guard position.start >= 0, (try? head.readLine()) != nil else { return nil }
        var rest = head.moved(to: position.start)
        return (try? rest.readLine())?.position == position ? rest : nil
    }

    private mutating func readLine() throws(Failure) -> FileTailPublisher.Line? {
        defer { isAtEnd = false }
        while !isAtEnd {
            isAtEnd = try read() != .grown
            if let line = try nextLine() { return line }
        }
        return nil
    }
}
