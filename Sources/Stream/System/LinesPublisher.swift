import Dispatch

/// Publishes the lines of a file descriptor, such as the keyboard, a pipe or a file, from a background queue.
///
/// LF and CRLF end a line. A byte-order mark is left out, the last line needs no ending, and invalid UTF-8 becomes
/// U+FFFD. It never closes the descriptor, and holds no thread of its own while it waits.
///
/// - Demand: reading pauses while there is none. It reads up to 16 KiB ahead, which a cancel discards.
/// - Completion: finishes at the end of the input, which it notices only with demand. Fails on a line over the limit,
///   on UTF-16, and on input whose lines end with CR alone.
public struct LinesPublisher: Publisher, Sendable {
    /// A line without its ending.
    public typealias Output = String

    /// Why the lines could not be read.
    public enum Failure: Error, Equatable, CustomStringConvertible {
        /// The line with this number, counted from 1, has more than `limit` bytes.
        case lineTooLong(line: Int, limit: Int)
        /// The system refused, with this `errno`. It is `EILSEQ` for UTF-16, and `ENOMSG` for CR alone as the ending.
        case unreadable(code: Int32)

        /// The cause, in a sentence.
        public var description: String {
            switch self {
            case .lineTooLong(let line, let limit): "Line \(line) is longer than the limit of \(limit) bytes."
            case .unreadable(let code): "The input could not be read: \(SystemError(code: code).message)."
            }
        }
    }

    private let fileDescriptor: Int32
    private let maximumLineLength: Int

    /// Creates a publisher of the lines of `fileDescriptor`, by default standard input, each of up to 1 MiB by default.
    public init(fileDescriptor: Int32 = 0, maximumLineLength: Int = 1 << 20) {
        require(maximumLineLength > 0, "LinesPublisher needs a maximumLineLength above zero, not \(maximumLineLength)")
        self.fileDescriptor = fileDescriptor
        self.maximumLineLength = maximumLineLength
    }

    /// Attaches `subscriber`.
    @inlinable public func receive<S: Subscriber<String, Failure>>(subscriber: S) {
        open(Outlet("LinesPublisher", subscriber))
    }

    @usableFromInline func open(_ outlet: Outlet<String, Failure>) {
        do {
            let descriptor = try Descriptor(duplicating: fileDescriptor)
            let (poller, queue) = (try Poller.shared(), DispatchQueue.forLines())
            let source = DescriptorLines(descriptor, limit: maximumLineLength)
            LinePump(from: source, to: outlet, on: AnyScheduler(queue)) {
                poller.whenReadable(descriptor, on: queue, $0)
            }
            .open()
        } catch {
            outlet.open()
            outlet.send(completion: .failure(.unreadable(code: error.code)))
        }
    }
}

private struct DescriptorLines: LineSource {
    private static let chunkSize: Int = 16 << 10

    private let descriptor: Descriptor
    private let limit: Int
    private var lines: TextLines
    private var count = 0
    private var isAtEnd = false

    init(_ descriptor: Descriptor, limit: Int) {
        self.descriptor = descriptor
        self.limit = limit
        lines = TextLines(TextLines.Rules(limit: limit))
    }

    mutating func nextLine() throws(LinesPublisher.Failure) -> String? {
        do {
            guard let text = try lines.next(isAtEnd: isAtEnd) else { return nil }
            count += 1
            return text
        } catch {
            throw error.code.map { .unreadable(code: $0) } ?? .lineTooLong(line: count + 1, limit: limit)
        }
    }

    mutating func read(afterWaiting: Bool) throws(LinesPublisher.Failure) -> ReadProgress {
        guard !isAtEnd else { return .ended }
        guard afterWaiting || Poller.isReadable(descriptor) else { return .mustWait }
        do {
            guard let chunk = try descriptor.bytes(upTo: Self.chunkSize) else { return .mustWait }
            lines.append(chunk)
            isAtEnd = chunk.isEmpty
            return .advanced
        } catch {
            throw .unreadable(code: error.code)
        }
    }
}
