extension Publisher {
    /// Writes a line for each signal, to `stream` or to standard output.
    ///
    /// - Demand: passed on unchanged.
    @inlinable public func print(_ prefix: String = "", to stream: (any TextOutputStream)? = nil)
        -> Publishers.Print<Self>
    {
        Publishers.Print(upstream: self, prefix: prefix, to: stream)
    }
}

extension Publishers {
    /// The result of `print(_:to:)`.
    public struct Print<Upstream: Publisher>: Publisher {
        /// The type of the values.
        public typealias Output = Upstream.Output
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        /// The source of the values.
        public let upstream: Upstream
        /// The start of each line.
        public let prefix: String
        /// Where the lines go, or nil for standard output.
        public let stream: (any TextOutputStream)?

        /// Creates the publisher from its parts.
        @inlinable public init(upstream: Upstream, prefix: String, to stream: (any TextOutputStream)? = nil) {
            self.upstream = upstream
            self.prefix = prefix
            self.stream = stream
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            // Requests can come from any thread, so the lines take turns, as values do.
            let lines = PassthroughSubject<String, Never>()
            let target = Cell(stream)
            let lead: String = prefix.isEmpty ? "" : prefix + ": "
            lines.subscribe(
                AnySubscriber {
                    $0.request(.unlimited)
                } receiveValue: { line in
                    if target.value?.write(lead + line + "\n") == nil { Swift.print(lead + line) }
                    return .none
                })
            func end(_ line: String) {
                lines.send(line)
                lines.send(completion: .finished)
            }
            upstream.subscribe(
                ObservingStage(
                    subscriber, onSubscription: { lines.send("receive subscription: (\($0))") },
                    onValue: { lines.send("receive value: (\($0))") },
                    onCompletion: { end($0.error.map { "receive error: (\($0))" } ?? "receive finished") },
                    onCancel: { end("receive cancel") },
                    onRequest: { lines.send($0.max.map { "request max: (\($0))" } ?? "request unlimited") }))
        }
    }
}

// Constant, and each subscription writes to the stream one line at a time.
extension Publishers.Print: @unchecked Sendable where Upstream: Sendable {}
