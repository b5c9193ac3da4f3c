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
                return request.upgrade == nil
                    ? CurlExchange(id: id, loop: loop) : CurlSocketExchange(id: id, loop: loop)
            }
        }
    }

    private struct CurlExchange: FeedExchange {
        let id: Int
        let loop: CurlLoop

        func cancel() { loop.submit(.cancel(id)) }

        func resume() { loop.submit(.resume(id)) }
    }

    private struct CurlSocketExchange: SocketExchange {
        let id: Int
        let loop: CurlLoop

        func send(_ frames: [WebSocketFrame], didWrite: @escaping @Sendable () -> Void) {
            loop.submit(.write(id, frames.flatMap(Self.masked), didWrite: didWrite))
        }

        func close(code: Int) {
            loop.submit(code == CloseCode.lost ? .cancel(id) : .close(id, lastBytes: Self.masked(.close(code: code))))
        }

        func cancel() { close(code: CloseCode.normal) }

        func resume() { loop.submit(.resume(id)) }

        private static func masked(_ frame: WebSocketFrame) -> [UInt8] { frame.encoded(mask: .random(in: 0 ... .max)) }
    }
#endif
