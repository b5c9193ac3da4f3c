/// Lets an inlet hold work that takes no requests, such as a connection or a task.
final class Disconnection: Subscription {
    private let connection: any Cancellable

    init(connection: any Cancellable) {
        self.connection = connection
    }

    func request(_ demand: Subscribers.Demand) {}
    func cancel() { connection.cancel() }
}
