/// The files of one log that have been read or passed over. A survey brings them in line with the folder.
struct LogFiles {
    typealias Failure = FileTailPublisher.Failure

    struct Entry {
        var reader: TailedFile?
        /// Whether a survey has found it deleted, with no copy.
        var isGone = false
        /// It stands for the file while there is no reader.
        fileprivate var closedMark: Bookmark
        /// Where the last survey saw it.
        fileprivate var path: String?

        fileprivate var mark: Bookmark { reader?.mark ?? closedMark }
    }

    /// Those passed over, then the others in the order in which they came.
    var entries: [Entry] = []
    /// What the next line will say.
    var restart: FileTailPublisher.Restart?
    /// Whether the last survey left something for the next.
    private(set) var isUnsettled = true
    private let settings: FileFollower.Settings
    private var occasion = ReadingPlan.Occasion.start
    private var horizon: Int64?
    private var lastChange: Int64?
    /// When the newest rotated file of the first survey had last been changed.
    private var historyEnd: Int64?
    /// It keeps the listing that followers share.
    private var surveyedFolder: LogFolder?
    private var folderIdentity: UInt64?
    /// The live file as it was at the start, if its lines are to be left out.
    private var skipped: FileStatus?
    /// A file that seems to be the live one's copy, and since when it has been unchanged.
    private var suspect: (status: FileStatus, since: SchedulerInstant)?

    init(_ settings: FileFollower.Settings) {
        self.settings = settings
        if let position = settings.position {
            entries = (position.earlier + [position.mark] + position.later).map { Entry(closedMark: $0) }
            occasion = .resuming(at: position.earlier.count, isOfFirstFormat: position.isOfFirstFormat)
            (horizon, lastChange) = (position.horizon, position.lastChange)
        } else if settings.start.skipsPresentLines {
            skipped = FileStatus(path: settings.path)
        }
    }

    /// Whether a file that has been read and closed has been written to since.
    var hasLateWrite: Bool {
        entries.contains { entry in
            guard entry.reader == nil, entry.closedMark.isPassed == nil else { return false }
            return entry.path.flatMap(FileStatus.init(path:))?.size ?? 0 > entry.closedMark.end
        }
    }

    func context(of reader: TailedFile, at index: Int) -> PositionContext {
        reader.context(
            earlier: entries[..<index].map(\.mark), later: entries[(index + 1)...].map(\.mark), horizon: horizon,
            lastChange: lastChange)
    }

    mutating func close(_ index: Int) {
        let reader = entries[index].reader.take()
        if let reader { entries[index].closedMark = reader.finalMark }
        // An archive never grows, and its age tells that it has been read.
        if entries[index].isGone || reader?.file.isArchive == true { entries.remove(at: index) }
    }

    /// Finds the known files, and opens the next. Returns false if the folder is in flux, and must be looked at again.
    mutating func survey(now: SchedulerInstant) throws(Failure) -> Bool {
        isUnsettled = true
        // Its first bytes are read before the listing, so whatever it lost to a truncation before that is in a listed copy.
        let live = Result { () throws(Failure) in try openLive(now: now) }
        let folder = LogFolder(path: settings.path)
        surveyedFolder = folder
        guard let situation = try situation(in: folder) else { return false }
        let inspector = FileInspector(entries.map { ($0.mark, $0.reader) }, live: try? live.get()?.file, settings)
        let plan = ReadingPlan(situation, evidence: inspector.evidence)
        guard try inspector.isSound(), let hasMoved = try adopt(plan, for: situation, now: now) else {
            return false
        }
        if case .failure(.notAFile(let path)) = live { throw .notAFile(path: path) }
        // What is left in the files that have just been found comes first.
        if hasMoved { return true }
        guard let next = plan.next else {
            _ = try live.get()
            isUnsettled = false
            return true
        }
        if plan.mayBeCopyOfLive, waitsForTruncation(after: next.status, now: now) { return false }
        let isLive = next == situation.live
        guard var reader = try isLive ? live.get() : open(next, now: now), reader.file.inode == next.status.inode else {
            // A file of nothing but NUL bytes has no line yet.
            guard let file = try OpenFile(listed: next), try file.head() == nil else { return false }
            if file.isDamaged { restart = .damagedArchive }
            if !isLive { entries.insert(Entry(closedMark: Bookmark(passing: next)), at: 0) }
            isUnsettled = !isLive
            return true
        }
        if let skipped, skipped.inode == next.status.inode { try reader.skip(upTo: skipped.size) }
        if plan.isTruncatedInPlace, !isLive { reader.copiedFrom = situation.live?.status.inode }
        append(reader, after: plan, now: now)
        (skipped, lastChange, isUnsettled) = (nil, next.status.modified, !isLive)
        return true
    }

    private func openLive(now: SchedulerInstant) throws(Failure) -> TailedFile? {
        guard let file = try OpenFile(path: settings.path) else { return nil }
        return try TailedFile(file, rules: settings.rules, now: now)
    }

    private func open(_ listed: ReadingPlan.File, now: SchedulerInstant) throws(Failure) -> TailedFile? {
        guard let file = try OpenFile(listed: listed) else { return nil }
        return try TailedFile(file, rules: settings.rules, now: now)
    }

    private mutating func situation(in folder: LogFolder) throws(Failure) -> ReadingPlan.Situation? {
        // Before the listing, so that a file that is seen to be deleted has its whole copy there.
        var known: [ReadingPlan.Known] = []
        for entry in entries {
            let status = try entry.reader?.file.status()
            var hold: ReadingPlan.Known.Hold = status.map { $0.isDeleted ? .deleted : .open } ?? .closed
            if entry.reader?.isTruncated == true { hold = .truncated }
            if let status, hold != .truncated, known.count == entries.count - 1 { lastChange = status.modified }
            known.append(ReadingPlan.Known(mark: entry.mark, hold: hold))
        }
        let live = FileStatus(path: settings.path)
        let sought = known.filter { $0.hold == .closed && $0.mark.isPassed == nil }.map(\.mark.inode)
        guard let others = folder.files(besides: live?.inode, seeking: Set(sought)) else { return nil }
        if let identity = folder.identity, exchange(&folderIdentity, with: identity) ?? identity != identity {
            // A link has been pointed at another folder, which has a history of its own.
            horizon = max(horizon ?? .min, lastChange ?? .min)
        }
        historyEnd = historyEnd ?? others.map(\.status.modified).max() ?? .min
        return ReadingPlan.Situation(
            live: live.map { ReadingPlan.File(path: settings.path, name: nil, status: $0) }, others: others,
            known: known, occasion: occasion, horizon: horizon, lastChange: lastChange, historyEnd: historyEnd,
            liveBirth: sought.contains { $0 == live?.inode } ? (try? Descriptor(reading: settings.path))?.birth : nil)
    }

    /// Changes all or nothing. Returns whether a file has been opened, or nil if one is no longer where it was seen.
    private mutating func adopt(_ plan: ReadingPlan, for situation: ReadingPlan.Situation, now: SchedulerInstant)
        throws(Failure) -> Bool?
    {
        let live = situation.live
        var (kept, hasMoved) = (plan.passed.map { Entry(closedMark: Bookmark(passing: $0)) }, false)
        var liveEntry: Entry?
        for (var entry, place) in zip(entries, plan.places) {
            let mark = entry.mark
            entry.path = place.file?.path
            if let file = place.file, mark.isPassed == nil, needsOpening(entry, at: place, isLive: file == live) {
                guard let reader = try reader(for: entry, in: file, now: now) else { return nil }
                (entry.reader, entry.isGone, hasMoved) = (reader, false, true)
                if place != .at(file), situation.isLive(mark) { entry.reader?.copiedFrom = mark.inode }
            } else if place == .gone {
                guard entry.reader?.isTruncated == false else { continue }
                entry.isGone = true
            }
            if let live, place == .at(live) { liveEntry = entry } else { kept.append(entry) }
        }
        entries = kept + [liveEntry].compactMap { $0 }
        (occasion, horizon, restart) = (.following, plan.horizon, restart ?? plan.restart)
        return hasMoved
    }

    private func needsOpening(_ entry: Entry, at place: ReadingPlan.Place, isLive: Bool) -> Bool {
        guard case .at(let file) = place else { return true }
        guard entry.reader == nil else { return false }
        if isLive || file.isGzip || file.status.size > entry.closedMark.end { return true }
        // After a pause, any file may still have its writer.
        return occasion != .following && (try? OpenFile(listed: file)) != nil
    }

    private func reader(for entry: Entry, in listed: ReadingPlan.File, now: SchedulerInstant) throws(Failure)
        -> TailedFile?
    {
        if var reader = entry.reader {
            guard let copy = try OpenFile(listed: listed) else { return nil }
            try reader.move(toCopy: copy)
            return reader
        }
        guard var reader = try open(listed, now: now), try reader.resume(after: entry.closedMark) else { return nil }
        return reader
    }

    private mutating func waitsForTruncation(after copy: FileStatus, now: SchedulerInstant) -> Bool {
        let since = suspect.flatMap { $0.status == copy ? $0.since : nil } ?? now
        suspect = (copy, since)
        return since.distance(to: now) < settings.gracePeriod
    }

    private mutating func append(_ successor: TailedFile, after plan: ReadingPlan, now: SchedulerInstant) {
        var successor = successor
        if let previous = entries.last?.reader {
            entries[entries.count - 1].reader?.quietSince = now
            if plan.isTruncatedInPlace, previous.copiedFrom != nil {
                if plan.restart != .missingFile { successor.takeHalfLine(of: previous) }
                close(entries.count - 1)
            }
        }
        entries.append(Entry(reader: successor, closedMark: successor.mark))
    }
}
