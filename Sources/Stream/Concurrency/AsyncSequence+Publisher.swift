extension AsyncSequence where Self: Sendable, Element: Sendable {
    /// Publishes the elements from a task, which starts at the first request and is cancelled with the subscription.
    ///
    /// - Demand: an element is pulled only once it has been requested, so the end is noticed only with demand too.
    public var publisher: AsyncSequencePublisher<Self> { AsyncSequencePublisher(sequence: self) }
}

/// Publishes the elements of an asynchronous sequence.
public struct AsyncSequencePublisher<Elements: AsyncSequence & Sendable>: Publisher where Elements.Element: Sendable {
    /// The type of the values.
    public typealias Output = Elements.Element
    /// The type of the error.
    public typealias Failure = Elements.Failure

    @usableFromInline let sequence: Elements

    /// Attaches `subscriber`.
    @inlinable public func receive<S: Subscriber<Output, Failure>>(subscriber: S) {
        let outlet = Outlet("AsyncSequence.publisher", subscriber, role: .work)
        let (requests, signal) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
        let start = outlet.task { [sequence] in
            var iterator = sequence.makeAsyncIterator()
            do throws(Failure) {
                for await _ in requests {
                    while outlet.demand.count > 0 {
                        guard let element = try await iterator.next(isolation: nil) else {
                            return outlet.send(completion: .finished)
                        }
                        outlet.send(element)
                    }
                }
            } catch {
                outlet.send(completion: .failure(error))
            }
        }
        outlet.onRequest { _, _ in
            signal.yield()
            start()
        }
        outlet.open()
    }
}

extension AsyncSequencePublisher: Sendable {}

extension Junction {
    /// Returns a closure whose first call runs `work` in a task. The task is cancelled when the stream ends.
    @usableFromInline final func task(_ work: @escaping () async -> Void) -> () -> Void {
        let pending = Locked<Cell<() async -> Void>?>(Cell(work))
        return { [self] in if let work = pending.exchange(nil) { addInlet(.end).start(work.value) } }
    }
}
