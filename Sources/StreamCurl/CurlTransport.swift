#if Curl
    import Foundation
    import Stream

    /// A transport on the system's libcurl, for services on Linux.
    ///
    /// Unlike `URLSessionTransport`, it stops reading the socket while a subscriber is not asking, and survives a
    /// server that closes in the middle of its headers. One thread serves all of a transport's connections. It
    /// speaks HTTP/1.1, always verifies certificates, keeps no cookies and honours the usual proxy variables.
    public final class CurlTransport: FeedTransport {
        /// A transport that trusts the system's certificate authorities.
        public static let shared: CurlTransport = CurlTransport()

        private let loop: CurlLoop = CurlLoop()
        private let certificateAuthorities: String?

        /// Makes a transport with a thread and a pool of connections of its own.
        ///
        /// - Parameter certificateAuthorities: A PEM file of the certificates to trust, in place of the system's.
        public init(certificateAuthorities: URL? = nil) {
            self.certificateAuthorities = certificateAuthorities?.path
        }

        deinit { loop.submit(.exitWhenIdle) }

        /// Starts a transfer for the request. One that HTTP does not allow ends with a `FeedError`.
        public func send(_ request: FeedRequest, to receiver: any FeedReceiver) -> any FeedExchange {
            request.ifValid(for: receiver) { request in
                let id: Int = loop.makeTransferID()
                loop.submit(.start(id, request, receiver, certificateAuthorities: certificateAuthorities))
                return CurlExchange(id: id, loop: loop)
            }
        }
    }

    private struct CurlExchange: FeedExchange {
        let id: Int
        let loop: CurlLoop

        func cancel() { loop.submit(.cancel(id)) }

        func resume() { loop.submit(.resume(id)) }
    }
#endif
