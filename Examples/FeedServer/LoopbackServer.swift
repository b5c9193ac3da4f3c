import Foundation

/// A small HTTP/1.1 server on 127.0.0.1, for examples and tests. Each connection has a thread, so handlers may block.
public final class LoopbackServer: Sendable {
    /// Answers one request.
    public typealias Handler = @Sendable (ServerRequest, ServerConnection) -> Void

    /// The port that it listens on.
    public let port: Int
    let acceptor: Acceptor

    /// Starts listening, on a free port unless given one.
    public init(port: Int = 0, handler: @escaping Handler) throws {
        let listener: Socket = try Socket.listening(onLoopbackPort: port)
        let acceptor = Acceptor(listener: listener, handler: handler)
        self.port = listener.localPort
        self.acceptor = acceptor
        Thread.detachNewThread { acceptor.run() }
    }

    deinit { stop() }

    /// The URL of a path, which may have a query.
    public func url(_ path: String = "/") -> URL {
        guard let url = URL(string: "http://127.0.0.1:\(port)\(path)") else {
            preconditionFailure("\(path) is not a URL path")
        }
        return url
    }

    /// Stops listening and drops every connection.
    public func stop() { acceptor.stop() }
}

// Unchecked: `lock` protects `open`.
final class Acceptor: @unchecked Sendable {
    private let lock = NSLock()
    /// Nil once the server has stopped.
    private var open: [ObjectIdentifier: Socket]? = [:]
    private let listener: Socket
    private let handler: LoopbackServer.Handler

    init(listener: Socket, handler: @escaping LoopbackServer.Handler) {
        self.listener = listener
        self.handler = handler
    }

    var connections: [ObjectIdentifier: Socket]? { lock.withLock { open } }

    func run() {
        while connections != nil {
            // The wait is short because shutting a listener down does not wake `accept` on every system.
            guard listener.waitForInput(seconds: 0.2), let socket = listener.accept() else { continue }
            let isRunning = lock.withLock {
                open?[ObjectIdentifier(socket)] = socket
                return open != nil
            }
            if isRunning { Thread.detachNewThread { self.serve(socket) } }
        }
    }

    func stop() {
        let sockets = lock.withLock { open.take() } ?? [:]
        listener.shutDown()
        for socket in sockets.values { socket.shutDown() }
    }

    private func serve(_ socket: Socket) {
        let connection = ServerConnection(socket: socket)
        while let request = connection.readRequest() { handler(request, connection) }
        lock.withLock { open?[ObjectIdentifier(socket)] = nil }
    }
}
