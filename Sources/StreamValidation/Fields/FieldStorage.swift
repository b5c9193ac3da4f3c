import Stream

/// The value of a field, which copies of a struct share until one of them is changed.
///
/// `errors` is constant and comes from `Sendable` validators. The other parts guard themselves.
final class FieldStorage<Value>: @unchecked Sendable {
    private let current: Locked<Revision<Value>>
    private let channel: FieldChannel<Value>
    private let errors: (Value) -> [ValidationError]

    convenience init(_ value: Value, errors: @escaping (Value) -> [ValidationError]) {
        self.init(Revision(value: value, number: 0), channel: nil, errors: errors)
    }

    private init(
        _ first: Revision<Value>, channel: FieldChannel<Value>?, errors: @escaping (Value) -> [ValidationError]
    ) {
        self.current = Locked(first)
        self.channel = channel ?? FieldChannel(first)
        self.errors = errors
    }

    var value: Value {
        channel.tracking.noteRead()
        return current.withLock { $0.value }
    }

    /// The copy keeps a channel that is watched, or else a mere snapshot of a form would silence its subscribers.
    func copy() -> FieldStorage {
        FieldStorage(
            current.withLock { $0 }, channel: channel.isWatched.withLock { $0 } ? channel : nil, errors: errors)
    }

    func owned(by owner: AnyObject) -> FieldStorage {
        channel.adopt(owner)
        return self
    }

    func set(_ value: Value) {
        channel.announce { release(channel.record(value) { current.exchange($0) }) }
        channel.changes.send(())
    }

    /// It does not hold the storage, so that holding it does not make a struct's field look shared.
    var validation: Validation<Value> {
        let announced: Int = channel.newest.number
        let own: Revision<Value> = current.withLock { $0 }
        return Validation(announce: channel.announce) { [channel, errors] in
            channel.tracking.noteRead()
            // Until the next change, the channel may hold the value of another copy.
            let newest: Revision<Value> = channel.newest
            let revision: Revision<Value> = newest.number == announced ? own : newest
            return FieldState(value: revision.value, errors: errors(revision.value), revision: revision.number)
        } changes: { [channel] in
            channel.isWatched.exchange(true)
            return channel.changes.eraseToAnyPublisher()
        }
    }
}
