import Synchronization

/// Work that can be stopped.
public protocol Cancellable {
    /// Stops the work and releases what it holds.
    func cancel()
}

extension Cancellable {
    /// Keeps the work going for as long as `set` holds it.
    @inlinable public func store(in set: inout Set<AnyCancellable>) { set.insert(token) }

    /// Keeps the work going for as long as `collection` holds it.
    @inlinable public func store<C: RangeReplaceableCollection<AnyCancellable>>(in collection: inout C) {
        collection.append(token)
    }

    @inlinable var token: AnyCancellable { self as? AnyCancellable ?? AnyCancellable(self) }
}

/// Work that can tell when there is nothing left to cancel, so that a long-lived holder may drop it.
@usableFromInline protocol FiniteWork: AnyObject, Cancellable {
    var isOver: Bool { get }
}

/// A token that cancels once, when asked to or when it is released.
public final class AnyCancellable: Cancellable, Hashable, @unchecked Sendable {
    @usableFromInline let isCancelled: Atomic<Bool>
    // Only the one call that flips `isCancelled` touches this.
    @usableFromInline @exclusivity(unchecked) var action: (() -> Void)?
    @usableFromInline let work: (any FiniteWork)?

    /// Creates a token that calls `cancel` on whichever thread cancels or releases it.
    public init(_ cancel: @escaping () -> Void) {
        isCancelled = Atomic(false)
        action = cancel
        work = nil
    }

    /// Creates a token that cancels `canceller`.
    @inlinable public convenience init<C: Cancellable>(_ canceller: C) {
        self.init { canceller.cancel() }
    }

    /// The token keeps `work` to the end, so that must let go of what it holds when it is cancelled.
    @inlinable @inline(__always) init(watching work: any FiniteWork) {
        isCancelled = Atomic(false)
        action = nil
        self.work = work
    }

    // Inlinable, so that a token that never leaves its function needs no allocation.
    @inlinable deinit {
        if !isCancelled.load(ordering: .relaxed) { cancel() }
    }

    @usableFromInline var isOver: Bool { isCancelled.load(ordering: .relaxed) || work?.isOver == true }

    /// Cancels. Later calls do nothing.
    @inlinable @inline(never) public func cancel() {
        guard !isCancelled.exchange(true, ordering: .acquiringAndReleasing) else { return }
        if let work { work.cancel() } else { action.take()?() }
    }

    /// Whether both are the same token.
    @inlinable public static func == (lhs: AnyCancellable, rhs: AnyCancellable) -> Bool { lhs === rhs }

    /// Hashes the token's identity.
    @inlinable public func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
