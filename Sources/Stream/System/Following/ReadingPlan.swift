/// Decides, from one look at a log's folder, where each known file has gone and which file to read next.
///
/// It makes no system call: what it needs to know of the files' content comes from `Evidence`.
struct ReadingPlan {
    /// So many files are remembered one by one. Older ones are told by `horizon`.
    static let rememberedCount: Int = 8

    /// A file in the folder.
    struct File: Hashable {
        let path: String
        /// Nil for the file at the followed path, and for one whose name says nothing.
        let name: RotatedName?
        let status: FileStatus

        var isGzip: Bool { name?.isGzip == true }
    }

    /// A file that has been read or passed over.
    struct Known {
        enum Hold {
            case closed, open, deleted, truncated
        }

        let mark: Bookmark
        let hold: Hold
    }

    enum Occasion: Equatable {
        /// The rotated files are history.
        case start
        /// A saved position has its line in the known file at this index.
        case resuming(at: Int, isOfFirstFormat: Bool)
        case following
    }

    struct Situation {
        var live: File?
        var others: [File]
        /// In the order in which they came.
        var known: [Known]
        var occasion: Occasion
        /// A file that is not known, and was last changed no later than this, is history.
        var horizon: Int64?
        /// When the newest file that was read had last been changed.
        var lastChange: Int64?
        /// When the newest of the rotated files that were there at the start had last been changed.
        var historyEnd: Int64?
        /// When the live file was made, if it has the inode of a closed file and the file system says.
        var liveBirth: Int64?

        /// Whether the live file is the marked one, and not a later file that has been given its inode.
        func isLive(_ mark: Bookmark) -> Bool {
            mark.inode == live?.status.inode && (mark.birth == nil || liveBirth == nil || mark.birth == liveBirth)
        }
    }

    enum Likeness {
        case none
        /// The file is shorter than what has been read, and agrees with its start.
        case start
        /// The file has all that has been read.
        case whole
    }

    struct Evidence {
        let likeness: (File, _ known: Int) -> Likeness
        let isStartOfLive: (File) -> Bool
    }

    enum Place: Equatable {
        case at(File)
        /// The file is gone or truncated, and this is a copy.
        case copied(File)
        /// The same, but the copy ends before the place where reading stands.
        case outrun(File)
        /// Open, and moved out of sight.
        case elsewhere
        case gone

        var file: File? {
            switch self {
            case .at(let file), .copied(let file), .outrun(let file): file
            case .elsewhere, .gone: nil
            }
        }
    }

    /// One for each known file. A file that need no longer be remembered is `gone`.
    private(set) var places: [Place] = []
    /// Files to remember as never to be read.
    private(set) var passed: [File] = []
    private(set) var next: File?
    /// Whether `next` may be the live file's copy, which is about to be truncated.
    private(set) var mayBeCopyOfLive = false
    /// Whether the log was last rotated by copying and truncating, so that `next` goes on where the last file ends.
    private(set) var isTruncatedInPlace = false
    private(set) var restart: FileTailPublisher.Restart?
    private(set) var horizon: Int64?

    private let situation: Situation
    private let evidence: Evidence
    /// The index of the newest file that has been read.
    private let anchor: Int?
    /// The rotated files that are neither known nor history, oldest first.
    private var unread: [File] = []
    /// The `.gz` files that no known file has claimed, oldest first.
    private var archives: [File] = []
    private let age: RotationOrder

    init(_ situation: Situation, evidence: Evidence) {
        (self.situation, self.evidence, horizon) = (situation, evidence, situation.horizon)
        anchor = situation.known.lastIndex { $0.mark.isPassed == nil }
        age = RotationOrder(among: situation.others)
        places = situation.known.indices.map(place)
        let taken = Set(places.compactMap(\.file))
        let unknown = situation.others.filter { $0.status.modified > horizon ?? .min && !taken.contains($0) }
        unread = unknown.filter { $0.name?.isArchive == false && $0.status.size > 0 }
        archives = unknown.filter(\.isGzip).sorted(by: age.isOlder(_:than:))
        sortUnread()
        findFreshArchiveOfAnchor()
        for index in situation.known.indices where isRead(index) { findCopy(of: index) }
        findOtherArchives()
        unread += unreadArchives
        passOverHistoryAndStrangers()
        sortUnread()
        chooseNext()
        restart = findBreak()
        forgetOldFiles()
    }

    private func isRead(_ index: Int) -> Bool { situation.known[index].mark.isPassed == nil }

    private func place(of index: Int) -> Place {
        let known = situation.known[index]
        let live = isRead(index) ? situation.live.map { [$0] } ?? [] : []
        let file = (live + situation.others).first { $0.status.inode == known.mark.inode }
        switch known.hold {
        case .open: return file.map(Place.at) ?? .elsewhere
        case .closed: return file.flatMap { evidence.likeness($0, index) == .whole ? .at($0) : nil } ?? .gone
        case .deleted, .truncated: return .gone
        }
    }

    private mutating func findCopy(of index: Int) {
        if places[index] == .gone {
            // Only an open file leaves enough to tell a short copy from another file that starts alike.
            if let first = unread.first, situation.known[index].hold != .closed,
                evidence.likeness(first, index) == .start
            {
                places[index] = .outrun(unread.removeFirst())
            } else if let found = unread.firstIndex(where: { evidence.likeness($0, index) == .whole }) {
                places[index] = .copied(unread.remove(at: found))
            }
        } else if places[index].file?.name == nil, places[index].file.map({ $0 != situation.live }) ?? true {
            // Under a passing name, such as `app.log.tmp`, it is deleted once it has been copied.
            unread.removeAll { [evidence] in evidence.likeness($0, index) != .none }
        }
    }

    /// An archive is never older than its file, which tells it from an earlier one that says the same.
    private mutating func findFreshArchiveOfAnchor() {
        guard let anchor, let lastChange = situation.lastChange else { return }
        claimArchive(for: anchor, among: archives.filter { $0.status.modified >= lastChange })
    }

    private mutating func findOtherArchives() {
        guard let anchor else {
            // Some tools give an archive the time at which it was made, so history would pass for news.
            for index in places.indices {
                claimArchive(for: index, among: archives.reversed())
                guard case .copied(let archive) = places[index] else { continue }
                places[index] = .gone
                passed.append(archive)
            }
            return
        }
        if situation.lastChange == nil || situation.known[anchor].mark.head?.length == Bookmark.Head.fullLength {
            claimArchive(for: anchor, among: archives)
        }
        let newest = places[anchor].file
        for index in (0..<anchor).reversed() where isRead(index) {
            claimArchive(for: index, among: archives.reversed().filter { age.isOlder($0, than: newest) })
        }
    }

    private mutating func claimArchive(for index: Int, among candidates: [File]) {
        guard places[index] == .gone else { return }
        for archive in candidates {
            let likeness = evidence.likeness(archive, index)
            guard likeness == .whole || likeness == .start && situation.known[index].hold != .closed else { continue }
            places[index] = likeness == .whole ? .copied(archive) : .outrun(archive)
            return archives.removeAll { $0 == archive }
        }
    }

    /// The oldest files are compressed first, so archives are history while the newest file that was read is plain.
    private var unreadArchives: [File] {
        if let anchor, places[anchor] != .gone {
            guard let newest = places[anchor].file, newest.isGzip else { return [] }
            return archives.filter { age.isOlder(newest, than: $0) }
        }
        return archives.filter { $0.status.modified > situation.lastChange ?? situation.historyEnd ?? .max }
    }

    private mutating func passOverHistoryAndStrangers() {
        var history: Set<File> = situation.occasion == .start ? Set(unread) : []
        if case .resuming(let index, true) = situation.occasion, let saved = places[index].file {
            let older = Self.byTime(unread + [saved]).prefix { $0 != saved }
            history = Set(saved == situation.live ? unread[...] : older)
        }
        // Where the log's own files turn up shows how it is rotated.
        let shapes = Set(places.indices.filter(isRead).compactMap { places[$0].file?.name?.shape })
        func isRotation(_ file: File) -> Bool {
            guard let name = file.name, !history.contains(file) else { return false }
            return shapes.contains(name.shape) || name.isCustomary && (name.isSuffixed || shapes.isEmpty)
        }
        (passed, unread) = (passed + unread.filter { !isRotation($0) }, unread.filter(isRotation))
    }

    /// By name where the names tell, since a late write makes an old file seem new.
    private mutating func sortUnread() {
        let compressed = unread.filter(\.isGzip).sorted(by: age.isOlder(_:than:))
        unread.removeAll(where: \.isGzip)
        defer { unread = compressed + unread }
        let names = unread.compactMap(\.name)
        if let origin = anchor.flatMap({ places[$0].file?.name?.number }), names.allSatisfy({ $0.number != nil }) {
            // Some count up from the newest file and some from the oldest. In both, the next is the nearest.
            func distance(_ file: File) -> Int { abs((file.name?.number ?? 0) - origin) }
            unread = Self.byTime(unread).sorted { distance($0) < distance($1) }
        } else if names.allSatisfy({ $0.date != nil && $0.date?.count == names.first?.date?.count }) {
            unread.sort { ($0.name?.date ?? []).lexicographicallyPrecedes($1.name?.date ?? []) }
        } else {
            unread = Self.byTime(unread)
        }
    }

    /// Within one tick of the clock, the higher number is the older, as logrotate has it.
    private static func byTime(_ files: [File]) -> [File] {
        files.sorted {
            ($0.status.modified, $1.name?.number ?? 0, $0.path) < ($1.status.modified, $0.name?.number ?? 0, $1.path)
        }
    }

    /// An empty file does not count, since a writer keeps to the old one until it is told to reopen.
    private mutating func chooseNext() {
        let live = situation.live
        // While the same file is live, nothing has been rotated, and a new file beside it is a copy or a stranger.
        if let live, places.contains(.at(live)) { return }
        next = unread.first ?? live.flatMap { $0.status.size > 0 ? $0 : nil }
        if let last = unread.first, unread.count == 1, live != nil { mayBeCopyOfLive = evidence.isStartOfLive(last) }
        if let mark = anchor.map({ situation.known[$0].mark }), let inode = live?.status.inode {
            isTruncatedInPlace = situation.isLive(mark) || mark.copiedFrom == inode
        }
    }

    private func findBreak() -> FileTailPublisher.Restart? {
        if case .resuming(let index, _) = situation.occasion {
            if places[index] == .gone || anchor.map({ places[$0] }) == .gone { return .stalePosition }
        }
        for (known, place) in zip(situation.known, places) where known.hold == .truncated {
            if case .outrun = place { return .incompleteCopy }
            if place == .gone { return .truncation }
        }
        if let anchor, let next, repeats(anchor, in: next) { return .replacement }
        return anchor.map { places[$0] == .gone } ?? true && isFileMissing ? .missingFile : nil
    }

    /// A short log that was rotated may well be followed by one that says the same.
    private func repeats(_ index: Int, in file: File) -> Bool {
        let mark = situation.known[index].mark
        let isTelling = places[index].file?.name == nil || mark.head?.length == Bookmark.Head.fullLength
        return isTelling && evidence.likeness(file, index) != .none
    }

    /// The oldest files are compressed or deleted first, so one can be missing only once the newest that was read is gone.
    private var isFileMissing: Bool {
        guard let lastChange = situation.lastChange else { return false }
        let archives = situation.others.filter { $0.name.map { $0.isArchive && $0.isCustomary } ?? false }
        let laterCount = archives.count { $0.status.modified > lastChange && !$0.isGzip }
        // logrotate gives an archive the time of its file. After other tools, one later archive is taken to be that file's.
        let isArchived = archives.contains { $0.status.modified == lastChange }
        return isArchived ? laterCount > 0 : laterCount > 1 || !unread.isEmpty
    }

    /// Keeps a position small in a folder with years of rotated files.
    private mutating func forgetOldFiles() {
        func isDone(_ index: Int) -> Bool {
            let known = situation.known[index]
            guard case .at(let file) = places[index], known.hold == .closed, index != anchor else { return false }
            return !isRead(index) || file.status.size == known.mark.end
        }
        let done = places.indices.filter(isDone)
        let times = (done.compactMap { places[$0].file } + passed).map(\.status.modified).sorted()
        guard times.count > Self.rememberedCount else { return }
        // The clock of a file system is coarse, so files of one time stay or go together.
        let waiting = (unread + [next].compactMap { $0 }).map(\.status.modified)
        let bound = waiting.reduce(times[times.count - Self.rememberedCount], min)
        guard let newest = times.last(where: { $0 < bound }) else { return }
        horizon = max(horizon ?? .min, newest)
        passed.removeAll { $0.status.modified < bound }
        for index in done where places[index].file?.status.modified ?? .max < bound { places[index] = .gone }
    }
}
