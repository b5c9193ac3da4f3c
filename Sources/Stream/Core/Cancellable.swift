import Synchronization

/// Work that can be stopped.
public protocol Cancellable {
    /// Stops the work and releases what it holds.
    func cancel()
}

extension Cancellable {
    /// Keeps the work going for as long as `set` holds it.
    public func store(in set: inout Set<AnyCancellable>) {
        set.insert(self as? AnyCancellable ?? AnyCancellable(self))
    }

    /// Keeps the work going for as long as `collection` holds it.
    public func store<C: RangeReplaceableCollection<AnyCancellable>>(in collection: inout C) {
        collection.append(self as? AnyCancellable ?? AnyCancellable(self))
    }
}

/// A token that cancels once, when asked to or when it is released.
public final class AnyCancellable: Cancellable, Hashable, @unchecked Sendable {
    private let isCancelled: Atomic<Bool> = Atomic(false)
    // Only the one call that flips `isCancelled` touches this.
    @exclusivity(unchecked) private var action: (() -> Void)?

    /// Creates a token that calls `cancel` on whichever thread cancels or releases it.
    public init(_ cancel: @escaping () -> Void) {
        action = cancel
    }

    /// Creates a token that cancels `canceller`.
    @inlinable public convenience init<C: Cancellable>(_ canceller: C) {
        self.init { canceller.cancel() }
    }

    deinit { action?() }

    /// Cancels. Later calls do nothing.
    public func cancel() {
        guard !isCancelled.exchange(true, ordering: .acquiringAndReleasing) else { return }
        action.take()?()
    }

    /// Whether both are the same token.
    public static func == (lhs: AnyCancellable, rhs: AnyCancellable) -> Bool { lhs === rhs }

    /// Hashes the token's identity.
    public func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
