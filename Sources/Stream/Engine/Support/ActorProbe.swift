import Dispatch
import Synchronization

#if canImport(CDispatch)
    private import func CDispatch.dispatch_get_specific
#endif

/// Tells whether the caller is known to be on an actor.
@usableFromInline struct ActorProbe: ~Copyable, Sendable {
    /// `Thread.isMainThread` is false on the main actor on Linux, but a key on the main queue tells the truth.
    private static let mainQueueKey: Unmanaged<DispatchSpecificKey<Void>> = {
        let key = DispatchSpecificKey<Void>()
        DispatchQueue.main.setSpecific(key: key, value: ())
        return .passRetained(key)
    }()

    @usableFromInline let actor: (any Actor)?
    @usableFromInline let isMain: Bool
    /// The thread that is known to be running the actor right now, or zero.
    @usableFromInline let trustedThread = Atomic<UInt>(0)

    @inlinable init(_ actor: (any Actor)?) {
        self.actor = actor
        isMain = actor.map { type(of: $0 as AnyObject) == MainActor.self } ?? false
    }

    @usableFromInline var isCurrent: Bool {
        let trusted = trustedThread.load(ordering: .relaxed)
        return trusted != 0 && trusted == currentThread() || isMain && Self.isOnMainQueue
    }

    /// Takes the current thread to be on the actor if `caller` is that actor, until a call with nil.
    @inlinable @inline(__always) func trust(_ caller: (any Actor)?) {
        if actor != nil { trustedThread.store(caller === actor ? currentThread() : 0, ordering: .relaxed) }
    }

    private static var isOnMainQueue: Bool {
        #if canImport(CDispatch)
            // The generic wrapper takes three times the instructions, and a main-actor sink asks for every value.
            dispatch_get_specific(mainQueueKey.toOpaque()) != nil
        #else
            DispatchQueue.getSpecific(key: mainQueueKey.takeUnretainedValue()) != nil
        #endif
    }
}
