/// Publishes the results of tasks in the order in which their places were reserved.
@usableFromInline final class OrderedResults<Output, Failure: Error>: @unchecked Sendable {
    @usableFromInline typealias Place = Cell<Subscribers.Event<Output, Failure>?>

    @usableFromInline let outlet: Outlet<Output, Failure>
    /// Guards the variables, and the places' contents.
    @usableFromInline let lock: Lock
    @usableFromInline @exclusivity(unchecked) var places: RingBuffer<Place>
    /// A place counts until the subscriber has returned from its value.
    @usableFromInline @exclusivity(unchecked) var unpublished: Int

    @inlinable init(_ outlet: Outlet<Output, Failure>) {
        self.outlet = outlet
        lock = Lock()
        (places, unpublished) = (RingBuffer(), 0)
    }

    /// Read it before the outlet's balance, which a result moves to, so that none is missed.
    @inlinable var count: Int { lock.withLock { unpublished } }

    @inlinable func reserve() -> Place {
        let place = Place(nil)
        lock.withLock {
            places.append(place)
            unpublished += 1
        }
        return place
    }

    @inlinable func end(_ completion: Subscribers.Completion<Failure>) {
        fill(reserve(), with: .completion(completion))
    }

    @inlinable func fill(_ place: Place, with result: Result<Output, Failure>) {
        switch result {
        case .success(let value): fill(place, with: .value(value))
        case .failure(let error): fill(place, with: .completion(.failure(error)))
        }
    }

    @inlinable func fill(_ place: Place, with event: Subscribers.Event<Output, Failure>) {
        let isNext = lock.withLock {
            place.value = event
            return places.first === place
        }
        guard isNext else { return }
        outlet.withTurn {
            while let event = lock.withLock({ places.first?.value == nil ? nil : places.popFirst()?.value }) {
                switch event {
                case .value(let value): outlet.emit(value)
                case .completion(let completion): outlet.end(completion, isPatient: true)
                }
                lock.withLock { unpublished -= 1 }
            }
        }
    }
}

extension Junction {
    /// Runs `work` in a task that is cancelled when the stream ends, and hands its result to `finish`.
    @usableFromInline final func startTask<Value>(
        _ work: @escaping () async -> Value, finish: @escaping (Value) -> Void
    ) {
        let handle = addInlet(.end)
        let job = Cell((work: work, finish: finish))
        let task = Tasks.start {
            let value = await job.value.work()
            // The end of the stream must not cancel the task that delivers it.
            _ = handle.finish()
            job.value.finish(value)
        }
        handle.attach(link: Teardown(task.cancel))
    }
}
