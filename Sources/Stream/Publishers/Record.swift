/// Plays the same values and completion to each subscriber.
///
/// - Demand: produces on request. The completion follows the last value.
public struct Record<Output, Failure: Error>: Publisher {
    /// Values and a completion, in the making.
    public struct Recording {
        /// The values so far.
        public private(set) var output: [Output]
        private var ending: Subscribers.Completion<Failure>?

        /// Creates an empty recording.
        public init() {
            output = []
        }

        /// Creates a complete recording.
        public init(output: [Output], completion: Subscribers.Completion<Failure> = .finished) {
            self.output = output
            self.ending = completion
        }

        /// The completion, which is `finished` unless another was recorded.
        public var completion: Subscribers.Completion<Failure> { ending ?? .finished }

        /// Adds a value. The recording must not be complete.
        public mutating func receive(_ input: Output) {
            require(ending == nil, "A recording takes no values after its completion")
            output.append(input)
        }

        /// Completes the recording, which must not be complete already.
        public mutating func receive(completion: Subscribers.Completion<Failure>) {
            require(ending == nil, "A recording takes only one completion")
            ending = completion
        }
    }

    /// What is played.
    public let recording: Recording

    /// Plays `recording`.
    public init(recording: Recording) {
        self.recording = recording
    }

    /// Plays what `record` records.
    public init(record: (inout Recording) -> Void) {
        var recording = Recording()
        record(&recording)
        self.init(recording: recording)
    }

    /// Plays `output` and then `completion`.
    public init(output: [Output], completion: Subscribers.Completion<Failure>) {
        self.init(recording: Recording(output: output, completion: completion))
    }

    /// Attaches `subscriber`.
    @inlinable @inline(__always) public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        recording.output.publisher.subscribe(CompletionStage(subscriber) { _ in recording.completion })
    }
}

extension Record: Sendable where Output: Sendable {}
extension Record.Recording: Sendable where Output: Sendable {}
extension Record: Codable where Output: Codable, Failure: Codable {}

extension Record.Recording: Codable where Output: Codable, Failure: Codable {
    private enum CodingKeys: String, CodingKey {
        case output
        case ending = "completion"
    }

    /// The same as `encode(to:)`, under the name that Combine also has.
    public func encode(into encoder: any Encoder) throws { try encode(to: encoder) }
}
