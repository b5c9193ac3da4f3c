import Synchronization

/// One subscriber's place in a subject.
///
/// Only the call that closes `demand` touches `detach`. The lock guards the rest, and the subject's guards `position`.
@usableFromInline final class SubjectSubscription: Subscription, @unchecked Sendable {
    @usableFromInline let demand: AtomicDemand = AtomicDemand()
    @usableFromInline @exclusivity(unchecked) var position: Int = 0
    private let lock: Lock = Lock()
    private let upstreams: SubjectUpstreams
    @exclusivity(unchecked) private var detach: ((SubjectSubscription) -> Void)?
    @exclusivity(unchecked) private var isOpen: Bool = false
    @exclusivity(unchecked) private var earlyCompletion: (() -> Void)?

    @usableFromInline init(upstreams: SubjectUpstreams, detach: @escaping (SubjectSubscription) -> Void) {
        self.upstreams = upstreams
        self.detach = detach
    }

    @usableFromInline func request(_ added: Subscribers.Demand) {
        guard added != .none else { return }
        demand.add(added)
        upstreams.start()
    }

    @usableFromInline func cancel() {
        if demand.close() { detach.take()?(self) }
    }

    /// Notes that `receive(subscription:)` has returned.
    @usableFromInline func open() {
        let deliver: (() -> Void)? = lock.withLock {
            isOpen = true
            return earlyCompletion.take()
        }
        if let deliver { complete(deliver) }
    }

    /// Calls `deliver` unless the subscriber has cancelled, and not before it has its subscription.
    @usableFromInline func complete(_ deliver: @escaping () -> Void) {
        let isDue: Bool = lock.withLock {
            if !isOpen { earlyCompletion = deliver }
            return isOpen
        }
        guard isDue, demand.close() else { return }
        detach = nil
        deliver()
    }
}

/// The publishers that feed a subject. They are asked for everything once `start` has been called.
@usableFromInline final class SubjectUpstreams: Sendable {
    private let isStarted: Atomic<Bool> = Atomic(false)
    /// Nil once cancelled.
    private let subscriptions: Locked<[any Subscription]?> = Locked([])

    @usableFromInline init() {}

    @usableFromInline func add(_ subscription: any Subscription) {
        let shouldRequest: Bool? = subscriptions.withLock { list in
            // Connections come and go without telling the subject, so the closed ones are swept before the list grows.
            if list?.count == list?.capacity { list?.removeAll { ($0 as? Inlet)?.isClosed == true } }
            list?.append(subscription)
            return list == nil ? nil : isStarted.load(ordering: .relaxed)
        }
        guard let shouldRequest else { return subscription.cancel() }
        if shouldRequest { subscription.request(.unlimited) }
    }

    @usableFromInline func start() {
        guard !isStarted.load(ordering: .relaxed) else { return }
        let waiting: [any Subscription]? = subscriptions.withLock {
            isStarted.exchange(true, ordering: .relaxed) ? nil : $0
        }
        for subscription in waiting ?? [] { subscription.request(.unlimited) }
    }

    @usableFromInline func cancel() {
        for subscription in subscriptions.exchange(nil) ?? [] { subscription.cancel() }
    }
}
