import Synchronization

/// What a step that queues tells its sources, ahead of its first request: "I will hold what you cannot".
///
/// A source that cannot wait then sends everything, and the steps in between let the surplus through. That takes their
/// balances below zero, until the queueing step has paid for each value with a request.
@usableFromInline struct QueueMark {
    @usableFromInline @frozen enum Keeper {
        /// A step that works off every value.
        case queue
        /// A loop, which keeps every event but wants only the newest state.
        case loop
        /// A step that keeps only the newest value, so that it is never too far behind.
        case newest
    }

    @usableFromInline let keeper: Keeper
    /// Whether another source follows this one, as in `prepend`. That one misses values for as long as this one takes.
    @usableFromInline var isPrefix = false

    @inlinable init(_ keeper: Keeper = .queue) {
        self.keeper = keeper
    }
}

/// What a step makes of the mark.
@usableFromInline @frozen enum Role: UInt8, AtomicRepresentable, Sendable {
    /// Lets through what nobody has requested.
    case relay
    /// The same, except that a loop gets only the newest value, when it asks.
    case state
    /// Lets it through only for a loop. Any other step would lose its queue in a failure, where a group keeps its own.
    case group
    /// Keeps to the demand, and holds or drops the surplus itself.
    case bound
    /// Is itself a source that can wait, such as a feed or a file, and so has a brake.
    case work

    @inlinable func overdraws(for mark: QueueMark) -> Bool {
        self == .relay || self == .work || self == (mark.keeper == .loop ? .group : .state)
    }
}

/// How a source treats a request, from the least patient to the most.
@usableFromInline @frozen enum SourceKind: Comparable {
    /// It sends when it has something, as a subject does.
    case hasty
    /// It sends only for a request, and may skip or queue meanwhile, as a timer does.
    case paced
    /// It waits, and reading it costs nothing outside.
    case free
    /// Reading it has an effect, as with a feed or a file.
    case work
    /// Reading it also takes the value from every later subscriber.
    case channel
}

/// A subscription that the library made, or anything else that must stop when a stream does.
@usableFromInline class Link: Subscription, FiniteWork, Inspectable, @unchecked Sendable {
    @inlinable init() {}

    @inlinable @inline(__always) static func to(_ subscription: any Subscription) -> Link {
        func convert(_ subscription: some Subscription) -> Link {
            instance(subscription, of: Link.self) ?? ForeignSubscription(subscription)
        }
        return convert(subscription)
    }

    @inlinable final var combineIdentifier: CombineIdentifier { CombineIdentifier(self) }
    @usableFromInline var isOver: Bool { false }
    @usableFromInline var status: Status { Status() }
    @usableFromInline var sources: [any Inspectable] { [] }
    /// The most patient source that a request may reach. Finding out visits every step upstream.
    @usableFromInline var sourceKind: SourceKind { .hasty }
    /// Whether a new subscription is sure to send the same values again. It is nil for a link that is no source.
    @usableFromInline var startsOver: Bool? { nil }
    /// Whether the values come one for one from a source that `giveBack` reaches.
    @usableFromInline var takesBack: Bool { false }

    @usableFromInline func request(_ demand: Subscribers.Demand) {}
    @usableFromInline func cancel() {}
    @usableFromInline func mark(_ mark: QueueMark) {}
    /// Takes the backlog of the steps downstream, and passes it on towards the sources.
    @usableFromInline func heed(_ backlog: Backlog) {}
    /// Returns a job that gives back, at any later time, the value which this thread is delivering.
    @usableFromInline func borrow() -> Job? { nil }
    /// Says that the value which this thread is delivering came after the cancel, and that nobody has seen it.
    @usableFromInline func giveBack() {}
    /// Has it look again at what it can do. It never waits.
    @usableFromInline func wake() {}
}

/// A link that runs a closure when it is cancelled. Its one owner cancels it once.
@usableFromInline final class Teardown: Link, @unchecked Sendable {
    private let action: () -> Void

    @usableFromInline init(_ action: @escaping () -> Void) {
        self.action = action
    }

    @usableFromInline override func cancel() { action() }
}
