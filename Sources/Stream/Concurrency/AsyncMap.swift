extension Publisher where Output: Sendable {
    /// Publishes the result of an async closure for each value, in the order of the values.
    ///
    /// At most `maxConcurrent` values are being transformed or waiting for their turn. Cancelling cancels their tasks.
    ///
    /// - Demand: a value is transformed only once its result has been requested. The others
    ///   wait as in `concatMap`.
    /// - Completion: follows the results of all earlier values, even if it is a failure.
    @_disfavoredOverload @inlinable public func asyncMap<T: Sendable>(
        maxConcurrent: Int = 1, _ transform: @escaping @Sendable (Output) async -> T
    )
        -> Publishers.AsyncMap<Self, T>
    {
        Publishers.AsyncMap(upstream: self, maxConcurrent: maxConcurrent) { .success(await transform($0)) }
    }

    /// Like `asyncMap`, but a thrown error fails the stream in its turn, and cancels the later tasks.
    @_disfavoredOverload @inlinable public func tryAsyncMap<T: Sendable>(
        maxConcurrent: Int = 1, _ transform: @escaping @Sendable (Output) async throws -> T
    ) -> Publishers.AsyncMap<Publishers.MapError<Self, any Error>, T> {
        Publishers.AsyncMap(upstream: mapError { $0 }, maxConcurrent: maxConcurrent) { value in
            do { return .success(try await transform(value)) } catch { return .failure(error) }
        }
    }
}

extension Publishers {
    /// The result of `asyncMap` and `tryAsyncMap`.
    public struct AsyncMap<Upstream: Publisher, Output: Sendable>: Publisher where Upstream.Output: Sendable {
        /// The type of the error.
        public typealias Failure = Upstream.Failure

        @usableFromInline let upstream: Upstream
        @usableFromInline let maxConcurrent: Int
        @usableFromInline let transform: @Sendable (Upstream.Output) async -> Result<Output, Failure>

        @inlinable init(
            upstream: Upstream, maxConcurrent: Int,
            transform: @escaping @Sendable (Upstream.Output) async -> Result<Output, Failure>
        ) {
            self.upstream = upstream
            self.maxConcurrent = maxConcurrent
            self.transform = transform
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
            require(maxConcurrent > 0, "asyncMap needs a maxConcurrent above zero, not \(maxConcurrent)")
            let run = OrderedTasks(Outlet(subscriber, honoursMark: false), limit: maxConcurrent)
            run.outlet.connect(Queued(upstream, failureWaitsItsTurn: true), through: run.inlet) { [transform] value in
                run.start { await transform(value) }
                return .none
            } onCompletion: {
                run.end($0)
            }
        }
    }
}

extension Publishers.AsyncMap: Sendable where Upstream: Sendable {}

/// Runs tasks side by side and publishes their results in order. The lock guards the state.
@usableFromInline final class OrderedTasks<Output, Failure: Error>: @unchecked Sendable {
    private typealias Slot = Cell<Subscribers.Event<Output, Failure>?>

    @usableFromInline let outlet: Outlet<Output, Failure>
    @usableFromInline let inlet: Inlet
    private let lock = Lock()
    private var slots = RingBuffer<Slot>()
    private var freePlaces: Int
    /// The subscriber's demand that has not been passed on yet.
    private var demand: Subscribers.Demand = .none

    @usableFromInline init(_ outlet: Outlet<Output, Failure>, limit: Int) {
        self.outlet = outlet
        inlet = outlet.addInlet(.end)
        freePlaces = limit
        outlet.onRequest { _, added in self.askUpstream(adding: added) }
    }

    private func askUpstream(adding added: Subscribers.Demand = .none, freeing places: Int = 0) {
        let count: Int = lock.withLock {
            demand += added
            let count: Int = min(freePlaces + places, demand.max ?? .max)
            freePlaces += places - count
            demand -= count
            return count
        }
        inlet.request(.max(count))
    }

    @usableFromInline func start(_ work: @escaping () async -> Result<Output, Failure>) {
        let slot = Slot(nil)
        lock.withLock { slots.append(slot) }
        let handle = outlet.addInlet(.end)
        let job = Cell<() async -> Result<Output, Failure>>(work)
        let task = Tasks.start { [self] in
            let result: Result<Output, Failure> = await job.value()
            _ = handle.finish()
            lock.withLock {
                do throws(Failure) { slot.value = .value(try result.get()) } catch {
                    slot.value = .completion(.failure(error))
                }
            }
            publishReady()
        }
        handle.attach(link: Teardown(task.cancel))
    }

    @usableFromInline func end(_ completion: Subscribers.Completion<Failure>) {
        lock.withLock { slots.append(Slot(.completion(completion))) }
        publishReady()
    }

    private func publishReady() {
        var published: Int = 0
        outlet.withTurn {
            while let event: Subscribers.Event<Output, Failure> = lock.withLock({
                slots.first?.value == nil ? nil : slots.popFirst()?.value
            }) {
                switch event {
                case .value(let value):
                    published += 1
                    outlet.emit(value)
                case .completion(let completion): outlet.end(completion)
                }
            }
        }
        askUpstream(freeing: published)
    }
}
