/// A subscription that the library made, or anything else that must stop when a stream does.
///
/// Beside requests and the cancel, one more signal travels up a chain of links: *the mark*. With it, a step that queues
/// says "I will hold what you cannot". A source that can wait ignores it, one that cannot sends everything, and the steps
/// in between let the surplus through. The mark comes before the first request.
@usableFromInline class Link: Subscription, FiniteWork, @unchecked Sendable {
    @inlinable init() {}

    @inlinable @inline(__always) static func to(_ subscription: any Subscription) -> Link {
        func convert<S: Subscription>(_ subscription: S) -> Link {
            // Far cheaper than casting the value.
            guard S.self is Link.Type else { return ForeignSubscription(subscription) }
            return _withUnprotectedUnsafePointer(to: subscription) { UnsafeRawPointer($0).load(as: Link.self) }
        }
        return convert(subscription)
    }

    @inlinable final var combineIdentifier: CombineIdentifier { CombineIdentifier(self) }
    @usableFromInline var isOver: Bool { false }

    @usableFromInline func request(_ demand: Subscribers.Demand) {}
    @usableFromInline func cancel() {}
    @usableFromInline func mark() {}
}

/// A link that runs a closure when it is cancelled. Its one owner cancels it once.
@usableFromInline final class Teardown: Link, @unchecked Sendable {
    private let action: () -> Void

    @usableFromInline init(_ action: @escaping () -> Void) {
        self.action = action
    }

    @usableFromInline override func cancel() { action() }
}
