import Synchronization

/// A fan-out that sends each value to the group of its key, and publishes the groups. The gate guards the variables.
@_fixed_layout @usableFromInline
final class Router<Key: Hashable, Value, Failure: Error, Time: Comparable>: Fanout, @unchecked Sendable {
    @usableFromInline typealias Published = GroupedPublisher<Key, Value, Failure>

    /// An open group.
    @_fixed_layout @usableFromInline final class Route: Group<Value, Failure>, @unchecked Sendable {
        @usableFromInline let key: Key
        @usableFromInline @exclusivity(unchecked) var deadline: Time?
        /// Whether its time is up, and only the work that its subscriber has in hand keeps it open.
        @usableFromInline @exclusivity(unchecked) var isOverdue = false
        /// The claim that the router's counts know of.
        @usableFromInline @exclusivity(unchecked) var countedClaim = Claim.open
        @usableFromInline @exclusivity(unchecked) var sentCount = 0
        /// The router's `valueCount` at its last value.
        @usableFromInline @exclusivity(unchecked) var lastSeen = 0
        /// Its share of the router's `unclaimed` values. It is nil once a subscriber has come.
        @usableFromInline @exclusivity(unchecked) var unclaimedCount: Int? = 0
        @usableFromInline @exclusivity(unchecked) var previous: Route?
        @usableFromInline @exclusivity(unchecked) var next: Route?

        @inlinable init(_ key: Key, of router: Router) {
            self.key = key
            let report = Job {
                router.keysWithNews.withLock { $0.append(key) }
                router.wake()
            }
            super.init(of: router, capacity: router.capacity, report: report)
        }
    }

    /// Routes in the order in which they were added. They hold each other, so each must be removed.
    @usableFromInline struct RouteList {
        @usableFromInline var first: Route?
        @usableFromInline var last: Route?

        @inlinable init() {}

        @inlinable mutating func append(_ route: Route) {
            route.previous = last
            if let last { last.next = route } else { first = route }
            last = route
        }

        @inlinable mutating func remove(_ route: Route) {
            let (previous, next) = (route.previous.take(), route.next.take())
            if let previous { previous.next = next } else { first = next }
            if let next { next.previous = previous } else { last = previous }
        }
    }

    /// How many values may wait in groups that have no subscriber.
    @inlinable static var unclaimedLimit: Int { 1_000_000 }

    /// After so many values of other keys, a group is idle even if the source was held back meanwhile.
    @inlinable static var idleDistance: Int { 10_000 }

    @usableFromInline let capacity: Int
    @usableFromInline let whenUnclaimed: ((Key) -> Failure)?
    @usableFromInline let keysWithNews = Locked<[Key]>([])
    @usableFromInline let groups = GroupList()
    @usableFromInline @exclusivity(unchecked) var outer: Branch<Published, Failure>?
    @usableFromInline @exclusivity(unchecked) var routes: [Key: Route] = [:]
    /// By deadline, or else by age.
    @usableFromInline @exclusivity(unchecked) var current = RouteList()
    @usableFromInline @exclusivity(unchecked) var overdue = RouteList()
    @usableFromInline @exclusivity(unchecked) var counts = (subscribed: 0, ignored: 0)
    @usableFromInline @exclusivity(unchecked) var unclaimed = (routes: 0, values: 0)
    /// The keys whose last group has closed with work still under way, and the group that waits for that.
    @usableFromInline @exclusivity(unchecked) var closing: [Key: (work: Brake, next: Published?)] = [:]
    /// Whether the upstream has finished. The subscriber hears of it once no group can leave values for another.
    @usableFromInline @exclusivity(unchecked) var isFinishing = false
    /// The upstream's failure, and the groups that may still have work, which it would cancel.
    @usableFromInline @exclusivity(unchecked) var failing: (error: Failure, routes: [Route])?
    @usableFromInline @exclusivity(unchecked) var valueCount = 0
    /// `tidy`, specialized.
    @usableFromInline let tidyUp: (Fanout) -> Void

    @inlinable init(capacity: Int, whenUnclaimed: ((Key) -> Failure)?) {
        self.capacity = capacity
        self.whenUnclaimed = whenUnclaimed
        tidyUp = { own($0, as: Router.self).tidy() }
        super.init("grouped")
    }

    @inlinable func open(for receiver: Receiver<Published, Failure>) {
        let outer = Branch(of: self, for: receiver, capacity: .max)
        self.outer = outer
        outer.add(groups)
        outer.open()
    }

    // MARK: Values

    @inlinable @inline(__always) func route(_ value: Value, to key: Key, until deadline: Time?) {
        guard let route = routes[key], !route.first.isClosed else {
            return routeSlowly(value, to: key, until: deadline)
        }
        if deadline != nil { renew(route, until: deadline) }
        send(value, to: route)
    }

    @inlinable @inline(__always) func send(_ value: Value, to route: Route) {
        route.sentCount &+= 1
        valueCount &+= 1
        route.lastSeen = valueCount
        route.send(value)
        if route.unclaimedCount != nil { noteUnclaimed(1, in: route) }
    }

    /// For a key that has no group yet, or whose first subscriber has gone.
    @inlinable @inline(never) func routeSlowly(_ value: Value, to key: Key, until deadline: Time?) {
        guard let route = routes[key] else {
            return openRoute(for: value, after: RingBuffer(), to: key, until: deadline)
        }
        if route.claim != .ignored, route.finishIfDeserted() {
            return openRoute(for: value, after: remove(route), to: key, until: deadline)
        }
        if deadline != nil { renew(route, until: deadline) }
        if route.claim != .ignored { send(value, to: route) }
    }

    @inlinable func openRoute(
        for value: Value?, after leftovers: consuming RingBuffer<Value>, to key: Key, until deadline: Time?
    ) {
        guard value != nil || !leftovers.isEmpty, let outer, !outer.isClosed else { return }
        let route = Route(key, of: self)
        route.sentCount = leftovers.count
        if !leftovers.isEmpty { route.first.adopt(leftovers) }
        routes[key] = route
        groups.add(route.first)
        unclaimed.routes += 1
        route.deadline = deadline
        // What a closed group has left has no time of its own, and closes once it has been worked off.
        route.isOverdue = deadline == nil && hasDeadlines
        if route.isOverdue { overdue.append(route) } else { current.append(route) }
        if closing[key] == nil { outer.offer(Published(key: key, group: route)) }
        closing[key]?.next = Published(key: key, group: route)
        noteUnclaimed(route.sentCount, in: route)
        if let value { send(value, to: route) }
        if isFinishing { route.complete(with: .finished) }
        failing?.routes.append(route)
    }

    @inlinable @inline(never) func noteUnclaimed(_ count: Int, in route: Route) {
        guard route.claim == .open, let before = route.unclaimedCount else { return forgetUnclaimed(of: route) }
        route.unclaimedCount = before + count
        unclaimed.values += count
        guard unclaimed.values > Self.unclaimedLimit, !isOver else { return }
        guard let error = whenUnclaimed?(route.key) else {
            fatalError(
                "grouped holds over a million values for groups that have no subscriber. Subscribe to all groups at "
                    + "once, with flatMap and no limit, or pass whenUnclaimed to fail instead.")
        }
        // The subscriber is not asking, so this failure cannot wait behind the groups.
        outer?.send(completion: .failure(error))
        complete(.failure(error))
    }

    @inlinable func forgetUnclaimed(of route: Route) {
        guard let count = route.unclaimedCount.take() else { return }
        unclaimed = (unclaimed.routes - 1, unclaimed.values - count)
    }

    // MARK: Closing

    /// Returns the next deadline, which is `later` if a key's next value may only be waiting for a slow consumer.
    @inlinable func closeGroups(idleAt time: Time, orElse later: Time) -> Time? {
        guard failing == nil else { return nil }
        let isHeldBack = isHoldingSourceBack
        needsDrain = true
        while let route = current.first, let deadline = route.deadline, deadline <= time {
            if isHeldBack, valueCount - route.lastSeen < Self.idleDistance { return later }
            current.remove(route)
            overdue.append(route)
            route.isOverdue = true
            settle(route)
        }
        return current.first?.deadline
    }

    @inlinable func upstreamDidEnd(_ completion: Subscribers.Completion<Failure>) {
        if let error = completion.error { failing = (error, Array(routes.values)) } else { complete(completion) }
    }

    @inlinable func failOnceAtRest() {
        while closing.isEmpty, let route = failing?.routes.last,
            routes[route.key] !== route || route.isAtRest(before: outer)
        {
            failing?.routes.removeLast()
        }
        if closing.isEmpty, failing?.routes.isEmpty == true, let error = failing.take()?.error {
            complete(.failure(error))
        }
    }

    @inlinable func complete(_ completion: Subscribers.Completion<Failure>) {
        isFinishing = completion.error == nil
        for var next in [overdue.first, current.first] {
            while let route = next {
                next = route.next
                route.complete(with: completion)
                if route.claim == .ignored { remove(route) } else { recount(route) }
            }
        }
        guard !isFinishing else { return }
        outer.take()?.send(completion: completion, isPatient: true)
        cancel()
    }

    /// Closes `route` if it is deserted or idle. What it has not delivered goes to the next group of its key.
    @inlinable func settle(_ route: Route) {
        recount(route)
        if route.claim != .open { forgetUnclaimed(of: route) }
        if route.claim == .ignored {
            _ = route.first.takeUndelivered()
            if route.isOverdue || isFinishing { remove(route) }
        } else if route.finishIfDeserted() {
            openRoute(for: nil, after: remove(route), to: route.key, until: nil)
        } else if route.isOverdue, !isFinishing, failing == nil, route.first.isClosed || route.first.watch() {
            remove(route)
            route.complete(with: .finished)
            closing[route.key] = route.first.unfinishedWork(before: outer, then: route.report).map { ($0, nil) }
        }
    }

    @inlinable func tidy() {
        for key in keysWithNews.exchange([]) {
            if closing[key]?.work.isOn == false, let next = closing.removeValue(forKey: key)?.next {
                outer?.offer(next)
            }
            if let route = routes[key] { settle(route) }
        }
        if failing != nil { failOnceAtRest() }
        guard let outer else { return }
        if outer.isClosed, isFinishing || routes.count == counts.ignored { return cancel() }
        if isFinishing {
            // A subscriber that asks for more groups and is reading none is waiting for the finish.
            guard
                routes.isEmpty
                    || closing.isEmpty && keysWithNews.withLock({ $0.isEmpty }) && counts.subscribed == 0
                        && outer.watch()
            else { return }
            outer.send(completion: .finished)
            return cancel()
        }
        guard fullBranches.load(ordering: .relaxed) == 0 else { return }
        // Groups with no subscriber grow only while somebody may be waiting for what comes after their values.
        guard unclaimed.values < capacity || routes.count > counts.ignored + unclaimed.routes || outer.watch() else {
            return
        }
        keep(Subscribers.Demand.window, from: inlet, tolerating: Subscribers.Demand.window / 2 - 1)
    }

    @usableFromInline override func refill() { tidyUp(self) }

    @usableFromInline override func discardState() {
        while let route = current.first { current.remove(route) }
        while let route = overdue.first { overdue.remove(route) }
        release((outer.take(), exchange(&routes, with: [:]), keysWithNews.exchange([]), exchange(&closing, with: [:])))
        release(failing.take())
        groups.cancel()
    }

    @usableFromInline override var status: Status {
        let count = fullBranches.load(ordering: .relaxed)
        return Status(name, count > 0 ? "is held by \(counted(count, "full group"))" : nil)
    }

    // MARK: The table

    @inlinable var hasDeadlines: Bool { Time.self != ImmediateScheduler.SchedulerTimeType.self }

    @inlinable func renew(_ route: Route, until deadline: Time?) {
        unlink(route)
        if route.isOverdue { route.first.isWatched.store(false, ordering: .relaxed) }
        (route.deadline, route.isOverdue) = (deadline, false)
        current.append(route)
    }

    @inlinable func unlink(_ route: Route) {
        if route.isOverdue { overdue.remove(route) } else { current.remove(route) }
    }

    /// Returns the values that the group's one subscriber has left behind.
    @discardableResult @inlinable func remove(_ route: Route) -> RingBuffer<Value> {
        unlink(route)
        recount(route, as: .open)
        forgetUnclaimed(of: route)
        routes[route.key] = nil
        guard route.first.isClosed else { return RingBuffer() }
        var values = route.first.takeUndelivered()
        guard !route.isShared.load(ordering: .relaxed) else { return RingBuffer() }
        // Each group uses up at least the value that opened it, or one that wants none would be opened for ever.
        if values.count == route.sentCount { release(values.popFirst()) }
        return values
    }

    /// A group that has never been asked does not count as subscribed to: its subscriber may be waiting for the finish.
    @inlinable func recount(_ route: Route) {
        let balance = route.first.demand.balance
        // One that has just been cancelled on another thread may yet leave values for a new group.
        let isLeaving = route.first.isClosed && !route.isShared.load(ordering: .relaxed)
        let isUnasked = route.claim == .subscribed && balance <= -route.sentCount && !isLeaving
        recount(route, as: isUnasked ? .open : route.claim)
    }

    @inlinable func recount(_ route: Route, as claim: Route.Claim) {
        let old = exchange(&route.countedClaim, with: claim)
        counts.subscribed += (claim == .subscribed ? 1 : 0) - (old == .subscribed ? 1 : 0)
        counts.ignored += (claim == .ignored ? 1 : 0) - (old == .ignored ? 1 : 0)
    }
}
