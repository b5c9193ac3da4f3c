/// Holds cancellables for any number of threads, and cancels them when it is released.
///
/// As it grows it drops the sinks that have ended and the tokens that were cancelled, so it may live as long as a service.
public final class CancellableBag: Cancellable, Sendable {
    private let members = Locked(ContiguousArray<AnyCancellable>())

    /// Creates an empty bag.
    public init() {}

    deinit { cancel() }

    /// Cancels and lets go of all that it holds. The bag can then be filled again.
    public func cancel() {
        for member in members.exchange([]) { member.cancel() }
    }

    @usableFromInline func insert(_ member: AnyCancellable) {
        release(members.withLock { $0.append(member, droppingThoseThat: \.isOver) })
    }
}

extension Cancellable {
    /// Keeps the work going until `bag` is cancelled or released.
    @inlinable public func store(in bag: CancellableBag) { bag.insert(token) }
}
