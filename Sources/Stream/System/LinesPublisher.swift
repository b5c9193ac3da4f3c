import Dispatch

#if canImport(Darwin)
    import Darwin
#elseif canImport(Glibc)
    import Glibc
#else
    import Musl
#endif

/// Publishes the lines of a file descriptor, such as the keyboard, a pipe or a file, from a thread of its own.
///
/// LF and CRLF end a line. A byte-order mark is left out, the last line needs no ending, and invalid UTF-8 becomes
/// U+FFFD. It never closes the descriptor.
///
/// - Demand: reading pauses while there is none. It reads up to 16 KiB ahead, which a cancel discards.
/// - Completion: finishes at the end of the input, which it notices only with demand.
public struct LinesPublisher: Publisher, Sendable {
    /// A line without its ending.
    public typealias Output = String

    /// Why the lines could not be read.
    public enum Failure: Error, Equatable, CustomStringConvertible {
        /// The line with this number, counted from 1, has more than `limit` bytes.
        case lineTooLong(line: Int, limit: Int)
        /// The system refused, with this `errno`.
        case unreadable(code: Int32)

        /// The cause, in a sentence.
        public var description: String {
            switch self {
            case .lineTooLong(let line, let limit): "Line \(line) is longer than the limit of \(limit) bytes."
            case .unreadable(let code): "The input could not be read: \(String(cString: strerror(code)))."
            }
        }
    }

    private let source: CallbackPublisher<String, Failure>

    /// Creates a publisher of the lines of `fileDescriptor`, by default standard input, each of up to 1 MiB by default.
    public init(fileDescriptor: Int32 = 0, maximumLineLength: Int = 1 << 20) {
        require(maximumLineLength > 0, "LinesPublisher needs a maximumLineLength above zero, not \(maximumLineLength)")
        source = CallbackPublisher(buffering: .unbounded) { emitter in
            // Checked first, since the pipe below would take over the number of a closed descriptor.
            guard fcntl(fileDescriptor, F_GETFD) != -1, let stop: (read: Int32, write: Int32) = makePipe() else {
                emitter.send(completion: .failure(.unreadable(code: errno)))
                return {}
            }
            let reader: LineReader = LineReader(
                descriptor: fileDescriptor, stop: stop.read, limit: maximumLineLength, emitter: emitter)
            emitter.onRequest { reader.monitor.wakeAll() }
            DispatchQueue(label: "Stream.lines").async { reader.run() }
            return {
                close(stop.write)
                reader.monitor.wakeAll()
            }
        }
    }

    /// Attaches `subscriber`.
    public func receive<S: Subscriber<String, Failure>>(subscriber: S) { source.subscribe(subscriber) }
}

/// It blocks in `poll`, which unlike a Dispatch source works on every kind of descriptor.
private struct LineReader: Sendable {
    private static let chunkSize: Int = 16 << 10

    let descriptor: Int32
    /// Becomes readable when the stream ends.
    let stop: Int32
    let limit: Int
    let emitter: CallbackPublisher<String, LinesPublisher.Failure>.Emitter
    let monitor: Monitor = Monitor()

    func run() {
        defer { close(stop) }
        var splitter: LineSplitter = LineSplitter(maximumLength: limit)
        var number: Int = 1
        var isAtEnd: Bool = false
        do {
            while waitForDemand() {
                if let line: [UInt8] = try isAtEnd ? splitter.unterminatedLine() : splitter.nextLine() {
                    number += 1
                    emitter.send(String(decoding: line, as: UTF8.self))
                } else if !isAtEnd {
                    let chunk: [UInt8] = try readChunk()
                    splitter.append(chunk)
                    isAtEnd = chunk.isEmpty
                    continue
                }
                if isAtEnd { return emitter.send(completion: .finished) }
            }
        } catch {
            emitter.send(
                completion: .failure(error as? LinesPublisher.Failure ?? .lineTooLong(line: number, limit: limit)))
        }
    }

    /// Returns false if the stream ends first.
    private func waitForDemand() -> Bool {
        monitor.wait { emitter.hasDemand || emitter.outlet.isClosed }
        return !emitter.outlet.isClosed
    }

    /// Returns no bytes at the end of the input, or of the stream.
    private func readChunk() throws(LinesPublisher.Failure) -> [UInt8] {
        var chunk: [UInt8] = Array(repeating: 0, count: Self.chunkSize)
        while true {
            var watched: [pollfd] = [descriptor, stop].map { pollfd(fd: $0, events: Int16(POLLIN), revents: 0) }
            if poll(&watched, 2, -1) > 0 {
                guard watched[1].revents == 0 else { return [] }
                let count: Int = read(descriptor, &chunk, chunk.count)
                if count >= 0 { return Array(chunk[..<count]) }
            }
            guard errno == EINTR || errno == EAGAIN else { throw .unreadable(code: errno) }
        }
    }
}
