// The one place where a closure is parted from its actor. Whoever calls the result must be on that actor, if it has one.
// The closures are cast inside structs, where no thunk is put around them.

extension Callback {
    @usableFromInline struct Isolated {
        @usableFromInline let body: @isolated(any) (Input) -> Void

        @inlinable init(_ body: @escaping @isolated(any) (Input) -> Void) {
            self.body = body
        }
    }

    @inlinable init(assumingIsolationOf body: @escaping @isolated(any) (Input) -> Void) {
        self = unsafeBitCast(Isolated(body), to: Callback.self)
    }
}

extension Producer {
    private struct Isolated {
        let body: @isolated(any) () -> Output
    }

    init(assumingIsolationOf body: @escaping @isolated(any) () -> Output) {
        self = unsafeBitCast(Isolated(body: body), to: Producer.self)
    }
}

/// Queues `work` on `actor` directly, so that it keeps its order with the caller's later calls to that actor.
func startTask(on actor: any Actor, _ work: @escaping @Sendable () -> Void) {
    let start: (isolated any Actor) -> Void = { actor in
        Task {
            _ = actor
            work()
        }
    }
    unsafeBitCast(start, to: ((any Actor) -> Void).self)(actor)
}
