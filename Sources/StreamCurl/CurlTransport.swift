#if Curl
    import Foundation
    import Stream

    /// A transport on the system's libcurl, for services on Linux.
    ///
    /// With the `Curl` trait on, feeds use libcurl without being told. Make one of these for a private certificate
    /// authority, or for a thread and connections that other feeds don't share.
    ///
    /// Unlike `URLSessionTransport`, it stops reading the socket while a subscriber is not asking, and survives cut
    /// headers and chunked trailers. One thread serves all of a transport's connections, and each DNS lookup has
    /// another while it lasts. It speaks HTTP/1.1, always verifies certificates, keeps no cookies and honours the usual
    /// proxy variables.
    public final class CurlTransport: FeedTransport {
        /// The transport that feeds use by default. It trusts the system's certificate authorities.
        public static let shared = CurlTransport(client: .shared)

        private let client: CurlClient

        /// Makes a transport with a thread and a pool of connections of its own.
        ///
        /// - Parameter certificateAuthorities: A PEM file of the certificates to trust, in place of the system's.
        public init(certificateAuthorities: URL? = nil) {
            client = CurlClient(certificateAuthorities: certificateAuthorities)
        }

        private init(client: CurlClient) {
            self.client = client
        }

        /// Starts a transfer for the request. One that HTTP does not allow ends with a `FeedError`.
        public func send(_ request: FeedRequest, to receiver: any FeedReceiver) -> any FeedExchange {
            client.send(request, to: receiver)
        }
    }
#endif
