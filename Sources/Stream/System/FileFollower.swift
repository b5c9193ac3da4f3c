/// Decides which file a `FileTailPublisher` reads: the one at its path, or one that has been rotated away from there.
struct FileFollower: LineSource {
    typealias Failure = FileTailPublisher.Failure

    private struct Entry: Equatable {
        let path: String
        let status: FileStatus
    }

    private let path: String
    /// The path up to and including its last slash.
    private let folder: String
    private let limit: Int
    private let position: FileTailPublisher.Position?
    private var file: TailedFile?
    /// What follows `file`, once that has been read to its end.
    private var next: TailedFile?
    /// Rotated files that come before `file`. Their times alone cannot tell, since the clock of a file system is coarse.
    private var passed: Set<FileStatus> = []

    init(path: String, resumeFrom position: FileTailPublisher.Position?, limit: Int) {
        self.path = path
        self.position = position
        self.limit = limit
        folder = path.utf8.lastIndex(of: UInt8(ascii: "/")).map { String(Substring(path.utf8[...$0])) } ?? ""
    }

    mutating func nextLine() throws(Failure) -> FileTailPublisher.Line? { try file?.nextLine() }

    mutating func read(afterWaiting _: Bool) throws(Failure) -> ReadProgress {
        guard var current = file.take() else {
            file = try openFirst()
            return file == nil ? .mustWait : .advanced
        }
        defer { file = current }
        if current.isAtEnd, var following = next.take() {
            let finished = try current.status()
            passed = passed.filter { $0.modified >= finished.modified }.union([finished])
            following.restart = following.restart ?? current.restart
            current = following
        }
        switch try current.read() {
        case .grown: break
        case .truncated:
            next = current.moved(to: 0)
            next?.restart = .truncation
            current.isAtEnd = true
        // The successor was found before this read, so the writer had left this file by then.
        case .unchanged where next != nil: current.isAtEnd = true
        case .unchanged:
            next = try openSuccessor(of: current)
            if next == nil { return .mustWait }
        }
        return .advanced
    }

    private mutating func openFirst() throws(Failure) -> TailedFile? {
        let rotated = rotatedFiles()
        var first = try TailedFile(path: path, limit: limit)
        if let position {
            if let resumed = first?.resumed(from: position) {
                first = resumed
            } else if let renamed = entries(named: { _ in true }).first(where: { $0.status.inode == position.inode }),
                let resumed = try TailedFile(path: renamed.path, limit: limit)?.resumed(from: position)
            {
                return resumed
            } else {
                first?.restart = .stalePosition
            }
        }
        passed = Set(rotated.map(\.status))
        return first
    }

    /// An empty file does not count, since a writer keeps to the old one until it is told to reopen.
    private func openSuccessor(of current: TailedFile) throws(Failure) -> TailedFile? {
        let newest = FileStatus(path: path).map { Entry(path: path, status: $0) }
        guard newest?.status.inode != current.inode else { return nil }
        let (modified, rotated) = (try current.status().modified, rotatedFiles())
        // A listing can miss a file that is being renamed.
        guard rotated == rotatedFiles() else { return nil }
        let later = rotated.filter {
            $0.status.inode != current.inode && $0.status.modified >= modified && !passed.contains($0.status)
        }
        guard let entry = (later + [newest].compactMap { $0 }).first(where: { $0.status.size > 0 }) else { return nil }
        let opened = try TailedFile(path: entry.path, limit: limit)
        return opened?.inode == entry.status.inode ? opened : nil
    }

    /// The files that are named like the path with a number or a date added, oldest first.
    private func rotatedFiles() -> [Entry] {
        let (name, separators) = (path.utf8.dropFirst(folder.utf8.count), Array(".-_".utf8))
        let rotated = entries { other in
            let suffix = other.utf8.dropFirst(name.count)
            return other.utf8.starts(with: name) && suffix.count > 1 && suffix.prefix(1).allSatisfy(separators.contains)
                && suffix.allSatisfy { separators.contains($0) || (UInt8(ascii: "0")...UInt8(ascii: "9")).contains($0) }
        }
        // Within one tick of the clock, the higher number is the older, as logrotate has it.
        return rotated.sorted {
            ($0.status.modified, $1.path.count, $1.path) < ($1.status.modified, $0.path.count, $0.path)
        }
    }

    private func entries(named isWanted: (String) -> Bool) -> [Entry] {
        names(inFolder: folder + ".").filter(isWanted).compactMap { name in
            FileStatus(path: folder + name).flatMap { $0.isRegular ? Entry(path: folder + name, status: $0) : nil }
        }
    }
}
