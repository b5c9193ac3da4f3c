/// The value and the subscribers of a published property. Its parts guard themselves.
@usableFromInline final class PublishedStorage<Value>: @unchecked Sendable {
    @usableFromInline let willSet: Broadcaster<Value, Never>
    @usableFromInline let didSet: Broadcaster<Value, Never>
    @usableFromInline let visible: Locked<Value>
    /// Nil until the owner is known; then the owner's publisher, if it is observable.
    private let objectWillChange: Locked<ObservableObjectPublisher??> = Locked(nil)
    let assignments: InletSet = InletSet()

    init(_ value: Value) {
        willSet = Broadcaster(historyLimit: 1, initial: .some(value))
        didSet = Broadcaster(historyLimit: 1, initial: .some(value))
        visible = Locked(value)
    }

    deinit { assignments.close() }

    @inlinable var value: Value { visible.withLock { $0 } }

    @usableFromInline func owned(by owner: AnyObject) -> PublishedStorage {
        if objectWillChange.withLock({ $0 == nil }) {
            objectWillChange.exchange(
                .some((owner as? any ObservableObject)?.objectWillChange as? ObservableObjectPublisher))
        }
        return self
    }

    @usableFromInline func announceChange() { objectWillChange.withLock { $0 }??.send() }

    @inlinable func set(_ value: Value) {
        announceChange()
        willSet.inOrder { isDelayed in
            let audience: Broadcaster<Value, Never>.Audience = willSet.admit(value)
            // Reads see a nested write at once.
            if isDelayed { visible.exchange(value) }
            return audience
        } deliver: { [self] audience in
            willSet.deliver(value, to: audience)
            visible.exchange(willSet.newest)
            didSet.send(value)
        }
    }
}
