import Foundation

@testable import FeedServer

// What tests need of the examples' server, and its demonstrations don't.

extension LoopbackServer {
    /// How many connections are open now.
    var connectionCount: Int { acceptor.connections?.count ?? 0 }

    /// Whether a server could listen on a loopback port now.
    static func isFree(port: Int) -> Bool {
        (try? Socket.open(loopbackPort: port) { bind($0, $1, $2) }) != nil
    }

    /// Whether a server that was just started on a loopback port takes connections yet.
    static func isListening(onPort port: Int) -> Bool {
        (try? Socket.open(loopbackPort: port) { connect($0, $1, $2) }) != nil
    }
}

extension ServerConnection {
    @discardableResult
    func send(_ text: String) -> Bool { send(Data(text.utf8)) }

    /// Sends raw text, then closes.
    func sendAndClose(_ text: String) {
        send(text)
        close()
    }

    /// Closes the connection when the handler returns: in the usual way, or with a TCP reset.
    func close(resetting: Bool) {
        if resetting { socket.set(SO_LINGER, level: SOL_SOCKET, to: linger(l_onoff: 1, l_linger: 0)) }
        close()
    }

    /// Waits for the client to go away, and says whether it did so in time.
    @discardableResult
    func waitForClose(seconds: Double = 60) -> Bool {
        while isOpen, socket.waitForInput(seconds: seconds) { readMore() }
        return !isOpen
    }
}
