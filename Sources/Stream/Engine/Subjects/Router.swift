import Synchronization

/// A fan-out that sends each value to the group of its key, and publishes the groups. The gate guards the variables.
@usableFromInline
final class Router<Key: Hashable, Value, Failure: Error, Time: Comparable>: Fanout, @unchecked Sendable {
    @usableFromInline typealias Published = GroupedPublisher<Key, Value, Failure>

    /// An open group, in a list by deadline or else by age. The table owns it, so a long list is not freed by recursion.
    @usableFromInline final class Route: Group<Value, Failure>, @unchecked Sendable {
        @usableFromInline let key: Key
        @usableFromInline let shortcut: Int?
        @usableFromInline @exclusivity(unchecked) var deadline: Time?
        @usableFromInline @exclusivity(unchecked) unowned(unsafe) var previous: Route?
        @usableFromInline @exclusivity(unchecked) unowned(unsafe) var next: Route?

        @inlinable init(_ key: Key, of router: Router) {
            self.key = key
            shortcut = router.shortcut(for: key)
            let report = Errand {
                router.keysWithNews.withLock { $0.append(key) }
                router.resume()
            }
            super.init(of: router, capacity: router.capacity, report: report)
        }
    }

    @usableFromInline let capacity: Int
    @usableFromInline let whenUnclaimed: ((Key) -> Failure)?
    @usableFromInline let keysWithNews: Locked<[Key]>
    @usableFromInline @exclusivity(unchecked) var outer: Branch<Published, Failure>?
    @usableFromInline @exclusivity(unchecked) var routes: [Key: Route]
    @usableFromInline @exclusivity(unchecked) unowned(unsafe) var oldest: Route?
    @usableFromInline @exclusivity(unchecked) unowned(unsafe) var youngest: Route?
    /// Small plain keys, such as numbers and enum cases, are found here by their bits, at a fifth of the cost of hashing.
    @usableFromInline @exclusivity(unchecked) var shortcuts: ContiguousArray<Unmanaged<Route>?>
    /// `tidy`, specialized.
    @usableFromInline let tidyUp: (Fanout) -> Void

    @inlinable init(capacity: Int, whenUnclaimed: ((Key) -> Failure)?) {
        self.capacity = capacity
        self.whenUnclaimed = whenUnclaimed
        keysWithNews = Locked([])
        routes = [:]
        shortcuts = ContiguousArray(repeating: nil, count: Self.hasPlainKeys ? 256 : 0)
        tidyUp = { unsafeDowncast($0, to: Router.self).tidy() }
        super.init()
    }

    @inlinable func open(for receiver: Receiver<Published, Failure>) {
        let outer = Branch(of: self, for: receiver, capacity: capacity)
        self.outer = outer
        outer.open()
    }

    @inlinable @inline(__always) func route(_ value: Value, to key: Key, until deadline: Time?) {
        guard let route = find(key), !route.finishIfDeserted() else {
            return openRoute(for: value, to: key, until: deadline)
        }
        if deadline != nil {
            unlink(route)
            append(route, until: deadline)
        }
        if route.send(value) { failIfAsked(for: key) }
    }

    @inlinable static var hasPlainKeys: Bool { _isPOD(Key.self) && (1...8).contains(MemoryLayout<Key>.size) }

    /// The lowest byte, on the little-endian processors that Swift runs on. Any other would be as correct.
    @inlinable @inline(__always) func shortcut(for key: Key) -> Int? {
        Self.hasPlainKeys ? Int(_withUnprotectedUnsafeBytes(of: key) { $0[0] }) : nil
    }

    @inlinable @inline(__always) func find(_ key: Key) -> Route? {
        if let index = shortcut(for: key), let route = shortcuts[index]?.takeUnretainedValue(), route.key == key {
            return route
        }
        return routes[key]
    }

    @inlinable @inline(never) func openRoute(for value: Value, to key: Key, until deadline: Time?) {
        if let deserted = routes[key] { remove(deserted) }
        guard let outer, !outer.isClosed else { return }
        let route = Route(key, of: self)
        routes[key] = route
        if let index = route.shortcut { shortcuts[index] = .passUnretained(route) }
        append(route, until: deadline)
        let isBehind = outer.offer(Published(key: key, group: route))
        if route.send(value) || isBehind { failIfAsked(for: key) }
    }

    @inlinable @inline(never) func failIfAsked(for key: Key) {
        guard let error = whenUnclaimed?(key) else { return }
        // The subscriber is not asking, so this failure cannot wait behind the groups.
        outer?.send(completion: .failure(error))
        complete(.failure(error))
        cancel()
    }

    /// Returns the next deadline.
    @inlinable func closeGroups(idleAt time: Time) -> Time? {
        while let route = oldest, let deadline = route.deadline, deadline <= time {
            remove(route)
            route.complete(with: .finished)
        }
        needsDrain = true
        return oldest?.deadline
    }

    @inlinable func complete(_ completion: Subscribers.Completion<Failure>) {
        let outer = self.outer.take()
        while let route = oldest {
            remove(route)
            route.complete(with: completion)
        }
        outer?.complete(with: completion)
    }

    @usableFromInline override func refill() { tidyUp(self) }

    @usableFromInline override func discardState() { release((outer.take(), keysWithNews.exchange([]))) }

    @inlinable func tidy() {
        for key in keysWithNews.exchange([]) { if let route = routes[key], route.finishIfDeserted() { remove(route) } }
        if routes.isEmpty, outer?.isClosed == true { return cancel() }
        if fullBranches.load(ordering: .relaxed) == 0 {
            order(upTo: Subscribers.Demand.window, from: inlet, inBulk: true)
        }
    }

    @inlinable func append(_ route: Route, until deadline: Time?) {
        route.deadline = deadline
        (route.previous, route.next) = (youngest, nil)
        if let youngest { youngest.next = route } else { oldest = route }
        youngest = route
    }

    @inlinable func unlink(_ route: Route) {
        if let previous = route.previous { previous.next = route.next } else { oldest = route.next }
        if let next = route.next { next.previous = route.previous } else { youngest = route.previous }
    }

    @inlinable func remove(_ route: Route) {
        unlink(route)
        if let index = route.shortcut { shortcuts[index] = nil }
        release(routes.removeValue(forKey: route.key))
    }
}
