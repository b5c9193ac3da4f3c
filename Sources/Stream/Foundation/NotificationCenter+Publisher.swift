import Foundation

extension NotificationCenter {
    /// Publishes the notifications called `name`, from `object` if one is given, on the thread that posts them.
    ///
    /// - Demand: a notification that finds no demand is dropped.
    /// - Completion: never.
    #if canImport(Combine)
        @_disfavoredOverload
    #endif
    public func publisher(for name: Notification.Name, object: AnyObject? = nil)
        -> NotificationCenter.Stream::Publisher
    {
        .init(center: self, name: name, object: object)
    }

    /// The result of `publisher(for:object:)`.
    public struct Publisher: Stream::Publisher, Equatable, @unchecked Sendable {
        /// The type of the values.
        public typealias Output = Notification
        /// It cannot fail.
        public typealias Failure = Never

        /// The center that is observed.
        public let center: NotificationCenter
        /// The name of the notifications.
        public let name: Notification.Name
        /// Their sender, or nil for any. It is only ever compared by identity, so any thread may use the publisher.
        public let object: AnyObject?

        /// Creates the publisher from its parts.
        public init(center: NotificationCenter, name: Notification.Name, object: AnyObject? = nil) {
            self.center = center
            self.name = name
            self.object = object
        }

        /// Attaches `subscriber`.
        @inlinable public func receive<S: Subscriber<Notification, Never>>(subscriber: S) {
            let outlet = Outlet<Notification, Never>("NotificationCenter.publisher", subscriber)
            let observer: any NSObjectProtocol = center.addObserver(forName: name, object: object, queue: nil) {
                outlet.sendIfWanted($0)
            }
            outlet.onClose { center.removeObserver(observer) }
            outlet.open()
        }

        /// Whether both observe the same notifications.
        public static func == (lhs: Self, rhs: Self) -> Bool {
            lhs.center === rhs.center && lhs.name == rhs.name && lhs.object === rhs.object
        }
    }
}
