#if Curl
    internal import CCurl
    import Foundation

    #if canImport(FoundationNetworking)
        import FoundationNetworking
    #endif

    /// Carries a WebSocket's bytes over a connection that libcurl has made. It belongs to the loop's thread.
    final class CurlSocket {
        private typealias Write = (bytes: [UInt8], didWrite: @Sendable () -> Void)

        /// How long a server gets to take the last writes and answer the close.
        private static let closingTime = Duration.seconds(2)
        /// Bounds one turn, so that a fast connection holds up no other.
        private static let readsPerTurn = 16
        private static let readSize = 64 << 10

        private let handle: UnsafeMutableRawPointer
        private let descriptor: curl_socket_t
        /// Nil once closing.
        private var receiver: (any FeedReceiver)?
        private var reply = UpgradeReplyParser()
        private var writes = RingBuffer<Write>()
        private var writtenCount = 0
        private var canWrite = true
        private var hasRoom = true
        /// TLS may hold bytes that `poll` cannot see, so each direction is tried until libcurl says to wait.
        private var mayRead = true
        private var mayWrite = true
        private var closingDeadline: ContinuousClock.Instant?

        init?(handle: UnsafeMutableRawPointer, request: FeedRequest, receiver: any FeedReceiver) {
            guard let head = Self.head(of: request) else { return nil }
            self.handle = handle
            self.receiver = receiver
            descriptor = stream_curl_get_socket(handle)
            write(head) {}
        }

        var isClosing: Bool { closingDeadline != nil }

        var interest: curl_waitfd {
            let events = (hasRoom ? CURL_WAIT_POLLIN : 0) | (writes.isEmpty ? 0 : CURL_WAIT_POLLOUT)
            return curl_waitfd(fd: descriptor, events: Int16(events), revents: 0)
        }

        /// How many milliseconds the loop may wait before it calls `serve` again.
        var patience: Int32 { hasRoom && mayRead ? 0 : isClosing ? 100 : .max }

        func noteReadiness() { (mayRead, mayWrite) = (true, true) }

        func resume() { (hasRoom, mayRead) = (true, true) }

        func write(_ bytes: [UInt8], didWrite: @escaping @Sendable () -> Void) {
            if canWrite, !isClosing { writes.append((bytes, didWrite)) }
        }

        /// Starts the closing handshake, and says whether there is one. Closing with bytes unread would reset the
        /// connection, and could lose the last writes, so the socket reads on until the server closes.
        func close(after lastBytes: [UInt8]) -> Bool {
            guard reply.isUpgraded, !isClosing else { return isClosing }
            write(lastBytes) {}
            receiver = nil
            closingDeadline = .now + Self.closingTime
            resume()
            return true
        }

        /// Call it before the transfer is removed. libcurl 7.81 keeps the connection until a later request finds it dead.
        func shutDown() { shutdown(descriptor, Int32(SHUT_RDWR)) }

        /// Writes and reads what it can without waiting, and says whether the connection goes on.
        func serve() -> Bool {
            flush()
            do {
                for _ in 0..<Self.readsPerTurn where hasRoom && mayRead {
                    guard try read() else {
                        receiver?.finish(throwing: nil)
                        return false
                    }
                }
            } catch {
                receiver?.finish(throwing: error)
                return false
            }
            return closingDeadline.map { .now < $0 } ?? true
        }

        private func flush() {
            // TLS needs a write that had to wait to be repeated from the same address.
            while mayWrite, let (bytes, didWrite) = writes.first {
                var count = 0
                let result = bytes[writtenCount...].withUnsafeBytes {
                    curl_easy_send(handle, $0.baseAddress, $0.count, &count)
                }
                writtenCount += count
                if result == CURLE_AGAIN {
                    mayWrite = false
                } else if result != CURLE_OK {
                    // Reading goes on, since the server may have said why it closed.
                    canWrite = false
                    writes = RingBuffer()
                } else if writtenCount == bytes.count {
                    _ = writes.popFirst()
                    writtenCount = 0
                    didWrite()
                }
            }
        }

        /// Says whether more of the reply may follow.
        private func read() throws(URLError) -> Bool {
            var result = CURLE_OK
            var bytes = withUnsafeTemporaryAllocation(byteCount: Self.readSize, alignment: 1) { buffer in
                var count = 0
                result = curl_easy_recv(handle, buffer.baseAddress, buffer.count, &count)
                return Data(UnsafeRawBufferPointer(rebasing: buffer[..<count]))
            }
            mayRead = result != CURLE_AGAIN
            guard mayRead else { return true }
            guard result == CURLE_OK else {
                throw URLError(.networkConnectionLost, saying: String(cString: curl_easy_strerror(result)))
            }
            guard !bytes.isEmpty else {
                guard reply.hasResponse else {
                    throw URLError(.networkConnectionLost, saying: "the connection closed before the end of a reply")
                }
                return false
            }
            while let part = try reply.next(from: &bytes) {
                switch part {
                case .response(let response): receiver?.receive(response)
                case .body(let body): hasRoom = receiver?.receive(body) ?? true
                case .end: return false
                }
            }
            return true
        }

        private static func head(of request: FeedRequest) -> [UInt8]? {
            guard let url = URLComponents(url: request.url, resolvingAgainstBaseURL: true), let host = url.encodedHost
            else { return nil }
            let path = url.percentEncodedPath.isEmpty ? "/" : url.percentEncodedPath
            let target = path + (url.percentEncodedQuery.map { "?\($0)" } ?? "")
            var headers: FeedHeaders = [
                "Host": host + (url.port.map { ":\($0)" } ?? ""), "User-Agent": CurlTransfer.userAgent,
            ]
            for (name, value) in request.headers { headers[name] = value }
            let fields = headers.map { "\($0.name): \($0.value)\r\n" }.joined()
            return Array("GET \(target) HTTP/1.1\r\n\(fields)\r\n".utf8)
        }
    }
#endif
