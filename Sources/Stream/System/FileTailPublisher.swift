import Dispatch

/// Follows a file by its name, as `tail -F` does, and publishes its lines: from the start, and then as they are written.
///
///     FileTailPublisher(path: "/var/log/app.log", resumeFrom: saved).sink { … save($0.position) }
///
/// It waits for a file that does not exist yet, and for the ending of a half-written line. A file that is renamed or
/// deleted is read to its end once its successor has data. If it was rotated several times meanwhile, the files in between
/// are read too, where they are named like it with a number or date added: `app.log.1`, `app.log-20260131`. A file that is
/// truncated starts over, and the first line says so in `restart`. Lines are cut as in `LinesPublisher`.
///
/// - Demand: reads only while there is some, up to 64 KiB ahead. At the end of the file it looks again at each
///   `pollInterval`, and holds no thread in between.
/// - Completion: never finishes. Fails on a line over the limit, and on a file that cannot be read.
public struct FileTailPublisher: Publisher, Sendable {
    /// The type of the values.
    public typealias Output = Line

    /// One line of the file.
    public struct Line: Sendable {
        /// The line without its ending.
        public let text: String
        /// Set on the first line after the file has been started over. Lines may have been lost, or may repeat.
        public let restart: Restart?
        let inode: UInt64
        let firstLine: UInt32
        let range: Range<Int64>

        /// Pass it as `resumeFrom` to go on with the next line.
        public var position: Position {
            Position(
                inode: inode, firstLine: firstLine, start: range.lowerBound, end: range.upperBound, line: digest(text))
        }
    }

    /// The place after one line, to be saved across runs. It holds enough to tell whether the file is still the same.
    public struct Position: Codable, Hashable, Sendable {
        // Programs store these keys, and the digests.
        let inode: UInt64
        let firstLine: UInt32
        let start: Int64
        let end: Int64
        let line: UInt32
    }

    /// Why a file was started over.
    public enum Restart: Sendable, CustomStringConvertible {
        /// No file in the folder has the line that `resumeFrom` names.
        case stalePosition
        /// The file was cut short or written over while it was being followed.
        case truncation

        /// The cause, in a sentence.
        public var description: String {
            switch self {
            case .stalePosition: "The saved position no longer matches the file, so it is read from the start."
            case .truncation: "The file was truncated, so it is read from the start."
            }
        }
    }

    /// Why the file could not be followed.
    public enum Failure: Error, Equatable, CustomStringConvertible {
        /// The line that starts at this byte has more than `limit` bytes.
        case lineTooLong(path: String, offset: Int64, limit: Int)
        /// The system refused, with this `errno`.
        case unreadable(path: String, code: Int32)
        /// The path names a folder, a pipe or a device.
        case notAFile(path: String)

        /// The cause, in a sentence.
        public var description: String {
            switch self {
            case .lineTooLong(let path, let offset, let limit):
                "The line at byte \(offset) of \(path.debugDescription) is longer than the limit of \(limit) bytes."
            case .unreadable(let path, let code):
                "\(path.debugDescription) could not be read: \(SystemError(code: code).message)."
            case .notAFile(let path): "\(path.debugDescription) is not a regular file, so it cannot be followed."
            }
        }
    }

    private let path: String
    private let position: Position?
    private let maximumLineLength: Int
    private let pollInterval: Double
    private let scheduler: (any Scheduler & Sendable)?

    /// Creates a publisher of the lines at `path`. Each subscriber reads the file for itself.
    ///
    /// - Parameters:
    ///   - path: The file's name, which need not exist yet.
    ///   - position: The position of the last line that was dealt with. If its file has since been renamed within the
    ///     folder, the rest of that one comes first.
    ///   - maximumLineLength: The size in bytes past which a line fails the stream. The default is 1 MiB.
    ///   - pollInterval: The seconds between looks at a file that has nothing new.
    ///   - scheduler: Keeps time, reads the file and runs the subscriber. If nil, a serial queue per subscription.
    public init(
        path: String, resumeFrom position: Position? = nil, maximumLineLength: Int = 1 << 20,
        pollInterval: Double = 0.1, scheduler: (any Scheduler & Sendable)? = nil
    ) {
        require(
            maximumLineLength > 0, "FileTailPublisher needs a maximumLineLength above zero, not \(maximumLineLength)")
        require(pollInterval > 0, "FileTailPublisher needs a pollInterval above zero, not \(pollInterval)")
        require(!(scheduler is ImmediateScheduler), "FileTailPublisher needs a scheduler whose time passes")
        self.path = path
        self.position = position
        self.maximumLineLength = maximumLineLength
        self.pollInterval = pollInterval
        self.scheduler = scheduler
    }

    /// Attaches `subscriber`.
    @inlinable public func receive<S: Subscriber<Line, Failure>>(subscriber: S) { open(Outlet(subscriber)) }

    @usableFromInline func open(_ outlet: Outlet<Line, Failure>) {
        func erase(_ scheduler: some Scheduler) -> AnyScheduler { AnyScheduler(scheduler) }
        let chosen: any Scheduler = self.scheduler ?? DispatchQueue.forLines()
        let scheduler = erase(chosen)
        let interval = SchedulerDuration.seconds(pollInterval)
        let follower = FileFollower(path: path, resumeFrom: position, limit: maximumLineLength)
        LinePump(from: follower, to: outlet, on: scheduler) { look in
            scheduler.schedule(
                after: scheduler.now.advanced(by: interval), interval: interval, tolerance: scheduler.minimumTolerance,
                options: nil, look)
        }
        .open()
    }
}

/// FNV-1a. Saved positions hold it, so it must never change.
func digest(_ text: String) -> UInt32 { text.utf8.reduce(0x811C_9DC5) { ($0 ^ UInt32($1)) &* 0x0100_0193 } }
