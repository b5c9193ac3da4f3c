import Synchronization

/// One subscription to `asyncMap`: gives values to the workers, one at a time for each key if there are keys, and
/// publishes their results in the order of the values.
@_fixed_layout @usableFromInline
final class OrderedWork<Key: Hashable, Input, Output, Failure: Error>: @unchecked Sendable {
    @usableFromInline typealias Event = PublisherEvent<Output, Failure>
    @usableFromInline typealias Entry = (value: Input, position: Int, key: Key?)

    /// How many jobs a worker does before it lets other tasks have its thread.
    @inlinable static var jobsPerTurn: Int { 256 }

    @usableFromInline let outlet: Outlet<Output, Failure>
    @usableFromInline let lane: Lane<Input, Failure>
    @usableFromInline let workers: Workers<Entry>
    @usableFromInline let keying: (key: (Input) -> Key, bufferSize: Int)?
    /// A result counts once the subscriber has returned from it.
    @usableFromInline let publishedCount = Atomic(0)
    @usableFromInline let failedAt = Atomic(Int.max)

    // The lane's gate guards these two, since hashing is the program's code.
    @usableFromInline @exclusivity(unchecked) var takenCount = 0
    /// What waits behind each key's job, so a key is forgotten as soon as it has no work.
    @usableFromInline @exclusivity(unchecked) var waiting: [Key: RingBuffer<Entry>?] = [:]

    /// Guards the variables below.
    @usableFromInline let lock = Lock()
    /// The results from `firstPosition` on, with a gap for each that has yet to come.
    @usableFromInline @exclusivity(unchecked) var results = RingBuffer<Event?>()
    @usableFromInline @exclusivity(unchecked) var firstPosition = 0
    @usableFromInline @exclusivity(unchecked) var isPublishing = false
    @usableFromInline @exclusivity(unchecked) var freedKeys = RingBuffer<Key>()

    @inlinable init(_ outlet: Outlet<Output, Failure>, maxConcurrent: Int, keying: ((Input) -> Key, Int)?) {
        (self.outlet, self.keying) = (outlet, keying)
        lane = Lane(feeding: outlet, inHand: max(maxConcurrent, keying?.1 ?? 0))
        workers = Workers(limit: maxConcurrent, endingWith: outlet)
    }

    @inlinable @inline(__always) func run(
        _ upstream: some Publisher<Input, Failure>,
        transform: @escaping @Sendable (Input) async -> Result<Output, Failure>
    ) {
        outlet.describe { self.status }
        workers.start { worker in
            var count = 0
            var entry = await self.workers.next(for: worker)
            while let (position, key) = entry.map({ ($0.position, $0.key) }) {
                // In production, any of the jobs that are ready together may start first.
                if self.outlet.virtualTime?.isSimulated == true { await Task.yield() }
                let result = await transform(entry.unsafelyUnwrapped.value)
                worker.isInJob.store(false, ordering: .relaxed)
                // It lets go of the value before the result is published.
                let event = self.event(for: result, of: entry.take().unsafelyUnwrapped)
                let hasPublished = self.fill(position, with: event, freeing: key)
                self.workers.didFinishJob()
                if hasPublished || key != nil { self.lane.wake() }
                count &+= 1
                if count % Self.jobsPerTurn == 0 { await Task.yield() }
                entry = await self.workers.next(for: worker)
            }
        }
        lane.run(upstream) { self.step() }
    }

    @usableFromInline var status: Status {
        let running = workers.lock.withLock { workers.busyCount + workers.ready.count }
        let held = max(0, lane.backlog.size - lane.queuedCount.value - running)
        guard running > 0 else { return Status(holding: held) }
        guard running == workers.limit else { return Status(holding: held, "waits for \(counted(running, "task"))") }
        return Status(holding: held, running == 1 ? "waits for its one task" : "all \(running) of its tasks are busy")
    }

    // MARK: The lane's step

    /// How many more values it may take. From the first request on, a slow subscriber leaves no worker idle.
    @inlinable var room: Int {
        // Read before the balance, which a result moves to, so that none is missed.
        let unpublished = takenCount - publishedCount.load(ordering: .acquiring)
        let balance = outlet.demand.balance
        guard failedAt.load(ordering: .relaxed) == .max, takenCount > 0 || balance > 0 else { return 0 }
        guard let keying else { return workers.limit + min(0, balance - 1) - unpublished }
        return min(workers.limit - waiting.count, keying.bufferSize + min(0, balance) - unpublished)
    }

    @inlinable func step() -> Int {
        if keying != nil { while let key = lock.withLock({ freedKeys.popFirst() }) { advance(key) } }
        while lane.hasValue, room > 0, let value = lane.takeToWorkOn() {
            add((value, takePosition(), keying?.key(value)))
        }
        if let completion = lane.takeCompletion() {
            _ = fill(takePosition(), with: .completion(completion), freeing: nil)
        }
        if workers.limit > 1, lane.inlet.credit > 0, takenCount == publishedCount.load(ordering: .relaxed) {
            workers.noteIdle()
        }
        return room
    }

    @inlinable func takePosition() -> Int {
        takenCount &+= 1
        return takenCount &- 1
    }

    @inlinable func add(_ entry: Entry) {
        guard let key = entry.key else { return workers.add(entry) }
        guard let index = waiting.index(forKey: key) else {
            waiting.updateValue(nil, forKey: key)
            return workers.add(entry)
        }
        var queue = waiting.values[index].take() ?? RingBuffer()
        queue.append(entry)
        waiting.values[index] = queue
    }

    /// The key's next value takes over its place, so the earliest value never waits for one.
    @inlinable func advance(_ key: Key) {
        guard let index = waiting.index(forKey: key) else { return }
        guard let next = waiting.values[index]?.first else { return release(waiting.remove(at: index)) }
        guard next.position < failedAt.load(ordering: .relaxed) else { return }
        _ = waiting.values[index]?.popFirst()
        workers.add(next)
    }

    // MARK: A worker's round

    @inlinable @inline(__always) func event(for result: Result<Output, Failure>, of entry: Entry) -> Event {
        switch result {
        case .success(let output): return .value(output)
        case .failure(let error):
            _ = failedAt.min(entry.position, ordering: .relaxed)
            // Until the failure has its turn, a `Delivery` that was let go would look forgotten.
            outlet.onClose { [value = entry.value] in release(value) }
            return .completion(.failure(error))
        }
    }

    /// Stores a result, and publishes all that are next. Returns whether there were any.
    @inlinable func fill(_ position: Int, with event: Event, freeing key: Key?) -> Bool {
        lock.lock()
        if let key { freedKeys.append(key) }
        let isNext = position == firstPosition && !exchange(&isPublishing, with: true)
        if isNext {
            firstPosition &+= 1
            _ = results.popFirst()
        } else {
            while results.count <= position - firstPosition { results.append(nil) }
            results.update(at: position - firstPosition) { $0 = event }
        }
        lock.unlock()
        var next = isNext ? event : nil
        while let event = next.take() {
            switch event {
            case .value(let value): outlet.send(value)
            case .completion(let completion): outlet.send(completion: completion, isPatient: true)
            }
            publishedCount.store(publishedCount.load(ordering: .relaxed) &+ 1, ordering: .releasing)
            lane.backlog.remove()
            next = takeNextResult()
        }
        return isNext
    }

    @inlinable func takeNextResult() -> Event? {
        lock.withLock {
            isPublishing = !results.isEmpty && results.readFirst { $0 != nil }
            guard isPublishing else { return nil }
            firstPosition &+= 1
            return results.popFirst().unsafelyUnwrapped
        }
    }
}
