import Dispatch

#if canImport(CDispatch)
    private import func CDispatch.dispatch_get_specific
#endif

/// Tells whether the main queue is running. `Thread.isMainThread` is false on the main actor on Linux, but a key on the
/// queue tells the truth.
struct MainQueueProbe: @unchecked Sendable {
    static let shared = MainQueueProbe()

    /// It is never released, and never changes.
    private let key = Unmanaged.passRetained(DispatchSpecificKey<Void>())

    private init() { DispatchQueue.main.setSpecific(key: key.takeUnretainedValue(), value: ()) }

    var isCurrent: Bool {
        #if canImport(CDispatch)
            // The generic wrapper takes three times the instructions, and a main-actor sink asks for every value.
            dispatch_get_specific(key.toOpaque()) != nil
        #else
            DispatchQueue.getSpecific(key: key.takeUnretainedValue()) != nil
        #endif
    }
}
