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
    let changes = CurrentValueSubject<Void, Never>(())
    /// Set for good once a publisher has been handed out.
    let isWatched = Locked<Bool>(false)
    let tracking = FieldTracking()
    /// Nil until the owner is known; then the owner's publisher, if it is observable.
    private let objectWillChange = Locked<ObservableObjectPublisher??>(nil)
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

    /// Makes a change that views should show, and tells the owner and Observation beforehand.
    func announce(_ change: () -> Void) {
        objectWillChange.withLock { $0 }??.send()
        tracking.noteChange(change)
    }

    /// Numbers `value` and has `store` keep it, as one step. Returns what was displaced, to be released outside.
    func record(_ value: Value, store: (Revision<Value>) -> Revision<Value>) -> (Revision<Value>, Revision<Value>) {
        latest.withLock { latest in
            let displaced: Revision<Value> = latest
            latest = Revision(value: value, number: displaced.number + 1)
            return (displaced, store(latest))
        }
    }
}
