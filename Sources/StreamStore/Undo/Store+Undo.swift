import Dispatch
public import Stream

/// The names of the writes that a store would undo and redo next, as for the titles of menu items.
public struct UndoNames: Hashable, Sendable {
    /// Nil if there is nothing to undo.
    public let undo: String?
    /// Nil if there is nothing to redo.
    public let redo: String?
}

extension Store {
    /// Runs `body` as `write(_:)` does, and makes its changes, cascades included, one step that `undo()` can revert.
    ///
    /// It discards what could be redone. A write that changes no row leaves the history as it is. The history holds the
    /// last 100 steps, until the store is reset, restored or closed.
    @discardableResult
    public func write<Value: Sendable>(
        undoName: String, _ body: @escaping @Sendable (StoreTransaction) throws -> Value
    ) async throws -> Value {
        try await perform(on: writer.queue) { store in
            try store.writer.commit(undoName: undoName) { try body(StoreTransaction(session: $0)) }
        }
    }

    /// Reverts the latest named write alone, and returns whether there was one.
    ///
    /// - Throws: A `StoreError` of kind `undoConflict` if a later write changed its rows, or if a reference would dangle
    ///   or a unique field clash. No entity changes then, and the step leaves the history, so that earlier ones can still
    ///   be undone.
    @discardableResult
    public func undo() async throws -> Bool {
        try await perform(on: writer.queue) { try $0.writer.move(.undo) }
    }

    /// Applies the write that was last undone again, and returns whether there was one. It fails as `undo()` does.
    @discardableResult
    public func redo() async throws -> Bool {
        try await perform(on: writer.queue) { try $0.writer.move(.redo) }
    }

    /// Publishes what `undo()` and `redo()` would act on: now, and each time that changes.
    ///
    /// - Delivery: the first value comes on the thread that asks for it, and later ones on a background queue.
    /// - Demand: a subscriber with no demand skips stale values, and gets the newest when it asks.
    /// - Completion: none.
    public var undoNamesPublisher: AnyPublisher<UndoNames, Never> {
        Deferred { [names = writer.undoNames] in
            Just(()).map { names.value }
                .append(names.receive(on: DispatchQueue(label: "StreamStore.undoNames")))
                .removeDuplicates()
        }
        .eraseToAnyPublisher()
    }
}
