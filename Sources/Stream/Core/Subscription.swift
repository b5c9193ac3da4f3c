/// The link through which a subscriber controls a publisher.
///
/// Stream's own subscriptions accept both calls from any thread, at any time, any number of times.
public protocol Subscription: Cancellable, CustomCombineIdentifierConvertible {
    /// Adds to the number of values that the publisher may send.
    func request(_ demand: Subscribers.Demand)
}

/// The namespace of the built-in subscriptions.
public enum Subscriptions {
    /// A subscription that ignores requests and cancellation.
    public static var empty: any Subscription { EmptySubscription.shared }
}

private final class EmptySubscription: Subscription, Sendable {
    static let shared = EmptySubscription()

    func request(_ demand: Subscribers.Demand) {}
    func cancel() {}
}
