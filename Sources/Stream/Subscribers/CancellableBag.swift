/// Holds cancellables for any number of threads, and cancels them when it is released.
public final class CancellableBag: Cancellable, Sendable {
    private let members: Locked<[AnyCancellable]> = Locked([])

    /// Creates an empty bag.
    public init() {}

    deinit { cancel() }

    /// Cancels and lets go of all that it holds. The bag can then be filled again.
    public func cancel() {
        for member in members.exchange([]) { member.cancel() }
    }

    fileprivate func insert(_ member: AnyCancellable) {
        members.withLock { $0.append(member) }
    }
}

extension Cancellable {
    /// Keeps the work going until `bag` is cancelled or released.
    public func store(in bag: CancellableBag) { bag.insert(AnyCancellable(self)) }
}
