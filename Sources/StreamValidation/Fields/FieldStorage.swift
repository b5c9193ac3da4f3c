import Stream

/// A value, and a number that grows with each change, by which a late answer is matched to what it was asked about.
struct Revision<Value> {
    var value: Value
    var number: Int
}

/// Where a field announces its changes. Copies of a struct share it, since none of them is known to be the original.
///
/// Its parts guard themselves.
final class FieldChannel<Value>: @unchecked Sendable {
    /// Signals carry no value: subscribers read the newest, so they end on it in whatever order threads signal.
    let changes: CurrentValueSubject<Void, Never> = CurrentValueSubject(())
    /// Set for good once a publisher has been handed out.
    let isWatched: Locked<Bool> = Locked(false)
    /// Nil until the owner is known; then the owner's publisher, if it is observable.
    private let objectWillChange: Locked<ObservableObjectPublisher??> = Locked(nil)
    private let latest: Locked<Revision<Value>>

    init(_ first: Revision<Value>) {
        latest = Locked(first)
    }

    var newest: Revision<Value> { latest.withLock { $0 } }

    func adopt(_ owner: AnyObject) {
        guard objectWillChange.withLock({ $0 == nil }) else { return }
        objectWillChange.exchange(
            .some((owner as? any ObservableObject)?.objectWillChange as? ObservableObjectPublisher))
    }

    func warnOwner() { objectWillChange.withLock { $0 }??.send() }

    /// Numbers `value` and has `store` keep it, as one step. Returns what was displaced, to be released outside.
    func record(_ value: Value, store: (Revision<Value>) -> Revision<Value>) -> (Revision<Value>, Revision<Value>) {
        latest.withLock { latest in
            let displaced: Revision<Value> = latest
            latest = Revision(value: value, number: displaced.number + 1)
            return (displaced, store(latest))
        }
    }
}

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

    var value: Value { current.withLock { $0.value } }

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
        channel.warnOwner()
        release(channel.record(value) { current.exchange($0) })
        channel.changes.send(())
    }

    /// It does not hold the storage, so that holding it does not make a struct's field look shared.
    var validation: Validation<Value> {
        let announced: Int = channel.newest.number
        let own: Revision<Value> = current.withLock { $0 }
        return Validation(warnOwner: channel.warnOwner) { [channel, errors] in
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
