extension Publisher {
    /// Splits the values by key, and publishes a publisher for each key when its first value comes.
    ///
    ///     entries.grouped { $0.host }.flatMap { group in group.count().map { (group.key, $0) } }
    ///
    /// Groups that wait for a subscriber, as under `concatMap`, hold up to a million values in all. Past that the stream
    /// fails with the error of `whenUnclaimed`, and without one the program traps.
    ///
    /// When a group is cancelled, the values that it has not delivered, and its key's later ones, go to a new group; one that
    /// has delivered none uses up its first. A group that is released with no subscriber stays open, and discards its key's
    /// values.
    ///
    /// - Demand: a source that can wait is read 32 values at a time, and not while a subscriber is `bufferSize` values
    ///   behind in its group. The values of one that cannot are queued.
    /// - Completion: reaches every group after its values. A failure waits until steps such as `asyncMap` have worked those
    ///   off. The subscriber's own finish waits for the groups that are being
    ///   read, since they may leave values for a new one; a group that is first read after that discards what it leaves.
    ///   A cancel stops new groups; the upstream is cancelled once the open ones have been too.
    @_disfavoredOverload @preconcurrency @inlinable public func grouped<Key: Hashable>(
        bufferSize: Int = 32, whenUnclaimed: (@Sendable (Key) -> Failure)? = nil,
        by key: @escaping @Sendable (Output) -> Key
    ) -> AnyPublisher<GroupedPublisher<Key, Output, Failure>, Failure> {
        groups(
            by: key, bufferSize: bufferSize, whenUnclaimed: whenUnclaimed, closing: nil, on: ImmediateScheduler.shared)
    }

    /// Like `grouped(bufferSize:whenUnclaimed:by:)`, but a group finishes once it has had no value for `idleTimeout`.
    ///
    /// Memory then follows the keys that are in use. A key that comes back opens a new group, which is
    /// published once steps such as `asyncMap` and `concatMap` have worked off the last.
    ///
    /// While a slow consumer holds the source back, a group stays open until 10,000 values of other keys have come.
    @_disfavoredOverload @preconcurrency @inlinable public func grouped<Key: Hashable, S: Scheduler>(
        idleTimeout: Duration, scheduler: S, bufferSize: Int = 32,
        whenUnclaimed: (@Sendable (Key) -> Failure)? = nil, by key: @escaping @Sendable (Output) -> Key
    ) -> AnyPublisher<GroupedPublisher<Key, Output, Failure>, Failure> where Output: Sendable {
        require(idleTimeout > .zero, "grouped needs an idleTimeout above zero, not \(idleTimeout)")
        return groups(
            by: key, bufferSize: bufferSize, whenUnclaimed: whenUnclaimed, closing: idleTimeout, on: scheduler)
    }

    @inlinable @inline(__always) func groups<Key: Hashable, S: Scheduler>(
        by key: @escaping (Output) -> Key, bufferSize: Int, whenUnclaimed: ((Key) -> Failure)?,
        closing idleTimeout: Duration?, on scheduler: S
    ) -> AnyPublisher<GroupedPublisher<Key, Output, Failure>, Failure> {
        require(bufferSize > 0, "grouped needs a bufferSize above zero, not \(bufferSize)")
        return AnyPublisher(attach: { subscriber in
            let router = Router<Key, Output, Failure, S.SchedulerTimeType>(
                capacity: bufferSize, whenUnclaimed: whenUnclaimed)
            router.open(for: subscriber.receiver)
            guard let idleTimeout else {
                return router.distribute(self) {
                    router.route($0, to: key($0), until: nil)
                } onCompletion: {
                    router.upstreamDidEnd($0)
                }
            }
            let timeout: S.SchedulerTimeType.Stride = idleTimeout.stride()
            let alarm = Alarm(on: scheduler, endingWith: router) { alarm, time in
                let later = time.advanced(by: Swift.max(idleTimeout / 4, .milliseconds(1)).stride())
                if let next = router.withTurn({ router.closeGroups(idleAt: time, orElse: later) }) {
                    alarm.ring(by: next)
                }
            }
            router.distribute(self) { value in
                let deadline = scheduler.now.advanced(by: timeout)
                router.route(value, to: key(value), until: deadline)
                alarm.ring(by: deadline)
            } onCompletion: {
                router.upstreamDidEnd($0)
            }
        })
    }
}

/// The values of one key, from `grouped`.
///
/// - Demand: the first subscriber gets every value, and a later one those from then on. Unrequested values wait.
/// - Completion: follows the waiting values. A subscriber that comes after the end gets only the completion.
public struct GroupedPublisher<Key, Output, Failure: Error>: Publisher {
    /// Gives the group up when the program has let go of it, so that a group which is filtered out holds up nothing.
    @usableFromInline final class Claim {
        @usableFromInline let group: Group<Output, Failure>

        @inlinable init(_ group: Group<Output, Failure>) {
            self.group = group
        }

        deinit { if group.claim(as: .ignored) { group.first.cancel() } }
    }

    /// What the values have in common.
    public let key: Key
    @usableFromInline let claim: Claim

    @inlinable init(key: Key, group: Group<Output, Failure>) {
        self.key = key
        claim = Claim(group)
    }

    /// Attaches `subscriber`.
    @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        withExtendedLifetime(claim) { claim.group.attach(.wrapping(subscriber)) }
    }
}

// The group guards its own state.
extension GroupedPublisher: @unchecked Sendable where Key: Sendable, Output: Sendable {}
