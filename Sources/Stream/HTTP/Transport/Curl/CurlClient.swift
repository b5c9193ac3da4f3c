#if Curl
    import Foundation

    /// The transport on libcurl. It lives here so that it can be the default; StreamCurl gives it a public name.
    package final class CurlClient: FeedTransport {
        package static let shared = CurlClient(certificateAuthorities: nil)

        private let loop = CurlLoop()
        private let certificateAuthorities: String?

        package init(certificateAuthorities: URL?) {
            self.certificateAuthorities = certificateAuthorities?.path
        }

        deinit { loop.submit(.exitWhenIdle) }

        package func send(_ request: FeedRequest, to receiver: any FeedReceiver) -> any FeedExchange {
            request.ifValid(for: receiver) { request in
                let id = loop.makeTransferID()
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
