import Foundation
import Stream

/// A small HTTP/1.1 server on 127.0.0.1, for examples and tests. Each connection has a thread, so handlers may block.
package final class LoopbackServer: Sendable {
    package typealias Handler = @Sendable (ServerRequest, ServerConnection) -> Void

    package let port: Int
    private let acceptor: Acceptor

    /// Starts listening, on a free port unless given one.
    package init(port: Int = 0, handler: @escaping Handler) throws {
        let listener: Socket = try Socket.listening(onLoopbackPort: port)
        let acceptor = Acceptor(listener: listener, handler: handler)
        self.port = listener.localPort
        self.acceptor = acceptor
        Thread.detachNewThread { acceptor.run() }
    }

    deinit { stop() }

    /// The URL of a path, which may have a query.
    package func url(_ path: String = "/") -> URL {
        guard let url = URL(string: "http://127.0.0.1:\(port)\(path)") else {
            preconditionFailure("\(path) is not a URL path")
        }
        return url
    }

    /// How many connections are open now.
    package var connectionCount: Int { acceptor.connections.withLock { $0?.count ?? 0 } }

    /// Stops listening and drops every connection.
    package func stop() { acceptor.stop() }

    /// Whether a server could listen on a loopback port now.
    package static func isFree(port: Int) -> Bool {
        (try? Socket.bound(toLoopbackPort: port)) != nil
    }

    /// Whether a server that was just started on a loopback port takes connections yet.
    package static func isListening(onPort port: Int) -> Bool {
        (try? Socket.connected(toLoopbackPort: port)) != nil
    }
}

private final class Acceptor: Sendable {
    /// Nil once the server has stopped.
    let connections = Locked<[ObjectIdentifier: Socket]?>([:])
    private let listener: Socket
    private let handler: LoopbackServer.Handler

    init(listener: Socket, handler: @escaping LoopbackServer.Handler) {
        self.listener = listener
        self.handler = handler
    }

    func run() {
        while connections.withLock({ $0 != nil }) {
            // The wait is short because shutting a listener down does not wake `accept` on every system.
            guard listener.waitForInput(seconds: 0.2), let socket: Socket = listener.accept() else { continue }
            let isRunning: Bool = connections.withLock { connections in
                connections?[ObjectIdentifier(socket)] = socket
                return connections != nil
            }
            if isRunning { Thread.detachNewThread { self.serve(socket) } }
        }
    }

    func stop() {
        let open: [ObjectIdentifier: Socket] = connections.withLock { $0.take() } ?? [:]
        listener.shutDown()
        for socket in open.values { socket.shutDown() }
    }

    private func serve(_ socket: Socket) {
        let connection = ServerConnection(socket: socket)
        while let request: ServerRequest = connection.readRequest() { handler(request, connection) }
        _ = connections.withLock { $0?.removeValue(forKey: ObjectIdentifier(socket)) }
    }
}
