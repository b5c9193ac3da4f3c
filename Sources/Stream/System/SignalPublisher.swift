import Dispatch

#if canImport(Darwin)
    import Darwin
#elseif canImport(Glibc)
    import Glibc
#elseif canImport(Musl)
    import Musl
#endif

/// Publishes the number of each POSIX signal that the process gets, from a background queue.
///
/// While a signal has subscribers, its usual action is replaced. It is put back when the last one leaves.
///
/// - Demand: signals that have not been requested are kept or dropped as the policy says.
/// - Completion: never.
public struct SignalPublisher: Publisher, Sendable {
    /// The number of the signal.
    public typealias Output = Int32
    /// It cannot fail.
    public typealias Failure = Never

    private let source: CallbackPublisher<Int32, Never>

    /// Creates a publisher of `signals`, each of which must be one that can be caught.
    public init(_ signals: Int32..., buffering policy: BufferingPolicy = .newest(64)) {
        source = CallbackPublisher(buffering: policy) { emitter in
            let listener: AnyCancellable = SignalRelay.shared.signals.filter { signals.contains($0) }.sink {
                emitter.send($0)
            }
            for signal in signals { SignalRelay.shared.retain(signal) }
            return {
                for signal in signals { SignalRelay.shared.release(signal) }
                listener.cancel()
            }
        }
    }

    /// Attaches `subscriber`.
    public func receive<S: Subscriber<Int32, Never>>(subscriber: S) { source.subscribe(subscriber) }
}

/// Carries signals out of their handler, which may do little more than write to a pipe.
///
/// The pipe and its source never change, and the lock guards the rest.
private final class SignalRelay: @unchecked Sendable {
    static let shared = SignalRelay()
    /// Written once, before any handler is installed.
    nonisolated(unsafe) private static var writeEnd: Int32 = -1

    let signals = PassthroughSubject<Int32, Never>()
    private let source: any DispatchSourceRead
    private let caught = Locked<[Int32: (users: Int, previous: sigaction)]>([:])

    private init() {
        guard let pipe: (read: Int32, write: Int32) = makePipe() else {
            fatalError("SignalPublisher could not open a pipe: \(SystemError().message)")
        }
        // It is never closed, so the source is safe from the crash that `Poller` avoids.
        Self.writeEnd = pipe.write
        source = DispatchSource.makeReadSource(fileDescriptor: pipe.read, queue: DispatchQueue(label: "Stream.signals"))
        source.setEventHandler { [signals] in
            var number: UInt8 = 0
            while read(pipe.read, &number, 1) == 1 { signals.send(Int32(number)) }
        }
        source.activate()
    }

    func retain(_ signal: Int32) {
        let handler: @convention(c) (Int32) -> Void = { signal in
            let interruptedError: Int32 = errno
            var number = UInt8(truncatingIfNeeded: signal)
            _ = write(SignalRelay.writeEnd, &number, 1)
            errno = interruptedError
        }
        caught.withLock { caught in
            if caught[signal] == nil {
                var action = sigaction()
                var previous = sigaction()
                action.sa_flags = SA_RESTART
                #if canImport(Darwin)
                    action.__sigaction_u.__sa_handler = handler
                #elseif canImport(Glibc)
                    action.__sigaction_handler.sa_handler = handler
                #elseif canImport(Musl)
                    action.__sa_handler.sa_handler = handler
                #endif
                require(sigaction(signal, &action, &previous) == 0, "SignalPublisher cannot catch signal \(signal)")
                caught[signal] = (0, previous)
            }
            caught[signal]?.users += 1
        }
    }

    func release(_ signal: Int32) {
        caught.withLock { caught in
            caught[signal]?.users -= 1
            guard caught[signal]?.users == 0, var previous: sigaction = caught.removeValue(forKey: signal)?.previous
            else { return }
            sigaction(signal, &previous, nil)
        }
    }
}
