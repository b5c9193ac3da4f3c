import Foundation

/// A blocking TCP socket. It closes only when released, so no thread can use a descriptor that has been recycled.
final class Socket: Sendable {
    #if os(Linux)
        private static let streamType = Int32(SOCK_STREAM.rawValue)
    #else
        private static let streamType: Int32 = SOCK_STREAM
    #endif

    private let descriptor: Int32

    private init(descriptor: Int32) {
        self.descriptor = descriptor
        _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
    }

    deinit { close(descriptor) }

    static func listening(onLoopbackPort port: Int) throws -> Socket {
        let listener = try open(loopbackPort: port) { bind($0, $1, $2) }
        guard listen(listener.descriptor, 1024) == 0 else { throw lastError }
        return listener
    }

    static func open(
        loopbackPort port: Int,
        attach: (Int32, UnsafePointer<sockaddr>, socklen_t) -> Int32
    ) throws -> Socket {
        let descriptor: Int32 = socket(AF_INET, streamType, 0)
        guard descriptor >= 0 else { throw lastError }
        let opened = Socket(descriptor: descriptor)
        opened.set(SO_REUSEADDR, level: SOL_SOCKET, to: 1 as Int32)
        var address = sockaddr_in()
        address.sin_family = sa_family_t(AF_INET)
        address.sin_port = UInt16(port).bigEndian
        address.sin_addr.s_addr = (0x7F00_0001 as UInt32).bigEndian
        guard withAddress(&address, { attach(descriptor, $0, $1.pointee) }) == 0 else { throw lastError }
        return opened
    }

    var localPort: Int {
        var address = sockaddr_in()
        _ = Self.withAddress(&address) { getsockname(descriptor, $0, $1) }
        return Int(UInt16(bigEndian: address.sin_port))
    }

    func accept() -> Socket? {
        let accepted: Int32 = Foundation.accept(descriptor, nil, nil)
        guard accepted >= 0 else { return nil }
        let socket = Socket(descriptor: accepted)
        socket.set(TCP_NODELAY, level: Int32(IPPROTO_TCP), to: 1 as Int32)
        return socket
    }

    func waitForInput(seconds: Double) -> Bool {
        var request = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
        return Self.retryingInterruptions { Int(poll(&request, 1, Int32(seconds * 1000))) } > 0
    }

    /// Some bytes, or none once the connection has closed.
    func read() -> [UInt8] {
        [UInt8](unsafeUninitializedCapacity: 16_384) { buffer, count in
            count = max(Self.retryingInterruptions { recv(descriptor, buffer.baseAddress, buffer.count, 0) }, 0)
        }
    }

    func write(_ data: Data) -> Bool {
        data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            var rest: UnsafeRawBufferPointer = bytes
            while !rest.isEmpty {
                let count: Int = Self.retryingInterruptions {
                    send(descriptor, rest.baseAddress, rest.count, Int32(MSG_NOSIGNAL))
                }
                guard count > 0 else { return false }
                rest = UnsafeRawBufferPointer(rebasing: rest[count...])
            }
            return true
        }
    }

    /// Ends the connection, and wakes any thread that is blocked on it.
    func shutDown() {
        shutdown(descriptor, Int32(SHUT_RDWR))
    }

    func set<Value>(_ option: Int32, level: Int32, to value: Value) {
        withUnsafeBytes(of: value) { _ = setsockopt(descriptor, level, option, $0.baseAddress, socklen_t($0.count)) }
    }

    private static var lastError: POSIXError { POSIXError(POSIXErrorCode(rawValue: errno) ?? .EIO) }

    private static func retryingInterruptions(_ call: () -> Int) -> Int {
        while true {
            let result: Int = call()
            if result >= 0 || errno != EINTR { return result }
        }
    }

    private static func withAddress(
        _ address: inout sockaddr_in,
        _ call: (UnsafeMutablePointer<sockaddr>, UnsafeMutablePointer<socklen_t>) -> Int32
    ) -> Int32 {
        var size = socklen_t(MemoryLayout<sockaddr_in>.size)
        return withUnsafeMutablePointer(to: &address) { pointer in
            pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) { call($0, &size) }
        }
    }
}
