#if Curl
    internal import CCurl
    import Foundation

    #if canImport(FoundationNetworking)
        import FoundationNetworking
    #endif

    /// One request on a libcurl easy handle. It belongs to the loop's thread.
    final class CurlTransfer {
        static let userAgent = "StreamCurl"
        static var setUpError: URLError { URLError(.unknown, saying: "libcurl could not set up the request") }

        let handle: UnsafeMutableRawPointer
        private(set) var isResolving = false
        /// Nil once the transfer has been abandoned.
        private var receiver: (any FeedReceiver)?
        private let errorText: UnsafeMutablePointer<CChar> = .allocate(capacity: Int(CURL_ERROR_SIZE))
        private var headerList: UnsafeMutablePointer<curl_slist>?
        private var head = ResponseHeadParser()
        private var hasRoom: Bool = true
        private let isIdempotent: Bool
        /// The request, if it is for a WebSocket. libcurl then only connects.
        private let upgrade: FeedRequest?
        private var hasSent = false
        /// Why a callback stopped the transfer.
        private var failure: URLError?

        init?(_ request: FeedRequest, _ receiver: any FeedReceiver, certificateAuthorities: String?) {
            errorText.initialize(to: 0)
            guard let handle: UnsafeMutableRawPointer = curl_easy_init() else {
                errorText.deallocate()
                return nil
            }
            self.handle = handle
            self.receiver = receiver
            isIdempotent = request.isIdempotent
            upgrade = request.upgrade == nil ? nil : request
            var results = describeConnection() + installCallbacks()
            results += upgrade == nil ? describe(request) : describeTunnel(for: request)
            if let certificateAuthorities {
                results.append(stream_curl_set_pointer(handle, CURLOPT_CAINFO, certificateAuthorities))
                // Not every TLS library has a folder of certificates to turn off.
                _ = stream_curl_set_pointer(handle, CURLOPT_CAPATH, nil)
            }
            guard results.allSatisfy({ $0 == CURLE_OK }) else { return nil }
        }

        deinit {
            curl_easy_cleanup(handle)
            curl_slist_free_all(headerList)
            errorText.deallocate()
        }

        func resume() -> CURLcode {
            hasRoom = true
            return curl_easy_pause(handle, CURLPAUSE_CONT)
        }

        /// Lets go of the receiver, and makes the transfer fail before it connects.
        func abandon() { receiver = nil }

        /// Takes over the connection that was made for a WebSocket.
        func makeSocket() -> CurlSocket? {
            guard let upgrade, let receiver else { return nil }
            return CurlSocket(handle: handle, request: upgrade, receiver: receiver)
        }

        func finish(_ result: CURLcode) {
            receiver?.finish(throwing: failure ?? error(for: result))
        }

        private func error(for result: CURLcode) -> URLError? {
            if result == CURLE_OK {
                // libcurl calls cut headers a success.
                return head.isComplete
                    ? nil : URLError(.networkConnectionLost, saying: "the reply ended inside its headers")
            }
            let tunnelStatus = stream_curl_get_number(handle, CURLINFO_HTTP_CONNECTCODE)
            if tunnelStatus >= 300, !hasSent { return .tunnelRefused(status: tunnelStatus) }
            let text = String(cString: errorText.pointee == 0 ? curl_easy_strerror(result) : UnsafePointer(errorText))
            let code = Self.code(for: result)
            // A failure to connect tells the feed that nothing was sent, but this may be libcurl's second try.
            let isSecondTry = hasSent && (code == .cannotConnectToHost || code == .cannotFindHost)
            return URLError(isSecondTry ? .networkConnectionLost : code, saying: text)
        }

        private func describeConnection() -> [CURLcode] {
            [
                stream_curl_set_number(handle, CURLOPT_PROTOCOLS, Int(CURLPROTO_HTTP | CURLPROTO_HTTPS)),
                stream_curl_set_pointer(handle, CURLOPT_USERAGENT, Self.userAgent),
                // A paused HTTP/2 stream goes on filling memory until its window is used up.
                stream_curl_set_number(handle, CURLOPT_HTTP_VERSION, Int(CURL_HTTP_VERSION_1_1)),
                stream_curl_set_number(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1),
                // With Linux's nine probes, a peer that has vanished is noticed in two minutes.
                stream_curl_set_number(handle, CURLOPT_TCP_KEEPALIVE, 1),
                stream_curl_set_number(handle, CURLOPT_TCP_KEEPIDLE, 30),
                stream_curl_set_number(handle, CURLOPT_TCP_KEEPINTVL, 10),
                stream_curl_set_number(handle, CURLOPT_NOSIGNAL, 1),
            ]
        }

        private func describeTunnel(for request: FeedRequest) -> [CURLcode] {
            let url = (request.carrier(to: request.url) ?? "") + request.url.absoluteString.drop { $0 != ":" }
            return [
                stream_curl_set_pointer(handle, CURLOPT_URL, url),
                stream_curl_set_number(handle, CURLOPT_CONNECT_ONLY, 1),
                stream_curl_set_number(handle, CURLOPT_FRESH_CONNECT, 1),
                stream_curl_set_number(handle, CURLOPT_HTTPPROXYTUNNEL, 1),
            ]
        }

        private func describe(_ request: FeedRequest) -> [CURLcode] {
            // A name with a colon and no value turns off libcurl's own header; a semicolon sends an empty one.
            var lines: [String] = request.headers.map { name, value in
                value.allSatisfy(\.isWhitespace) ? "\(name);" : "\(name): \(value)"
            }
            for name in ["Expect", "Content-Type"] where request.headers[name] == nil { lines.append("\(name):") }
            for line in lines { headerList = curl_slist_append(headerList, line) }
            var results: [CURLcode] = [
                stream_curl_set_pointer(handle, CURLOPT_URL, request.url.absoluteString),
                stream_curl_set_pointer(handle, CURLOPT_CUSTOMREQUEST, request.method),
                stream_curl_set_number(handle, CURLOPT_NOBODY, request.method == "HEAD" ? 1 : 0),
                stream_curl_set_pointer(handle, CURLOPT_HTTPHEADER, headerList),
                stream_curl_set_pointer(handle, CURLOPT_ACCEPT_ENCODING, ""),
            ]
            if request.body != nil || ["POST", "PUT", "PATCH"].contains(request.method) {
                let body: Data = request.body ?? Data()
                results.append(stream_curl_set_number(handle, CURLOPT_POSTFIELDSIZE, body.count))
                // The extra byte gives even an empty body an address; with none, libcurl would read standard input.
                results.append(stream_curl_set_pointer(handle, CURLOPT_COPYPOSTFIELDS, [UInt8](body) + [0]))
            }
            return results
        }

        private func installCallbacks() -> [CURLcode] {
            let context: UnsafeMutableRawPointer = Unmanaged.passUnretained(self).toOpaque()
            return [
                stream_curl_set_pointer(handle, CURLOPT_ERRORBUFFER, errorText),
                stream_curl_set_pointer(handle, CURLOPT_RESOLVER_START_DATA, context),
                stream_curl_set_pointer(handle, CURLOPT_SOCKOPTDATA, context),
                stream_curl_set_pointer(handle, CURLOPT_PREREQDATA, context),
                stream_curl_set_pointer(handle, CURLOPT_HEADERDATA, context),
                stream_curl_set_pointer(handle, CURLOPT_WRITEDATA, context),
                stream_curl_set_before_lookup(handle) { _, _, context in
                    CurlTransfer.from(context).isResolving = true
                    return 0
                },
                stream_curl_set_before_connect(handle) { context, _, _ in
                    CurlTransfer.from(context).mayConnect() ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR
                },
                stream_curl_set_before_request(handle) { context, _, _, _, _ in
                    CurlTransfer.from(context).maySend() ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT
                },
                stream_curl_set_writer(handle, CURLOPT_HEADERFUNCTION) { bytes, _, count, context in
                    CurlTransfer.from(context).receiveHeader(UnsafeRawBufferPointer(start: bytes, count: count))
                },
                stream_curl_set_writer(handle, CURLOPT_WRITEFUNCTION) { bytes, _, count, context in
                    CurlTransfer.from(context).receiveBody(UnsafeRawBufferPointer(start: bytes, count: count))
                },
            ]
        }

        private static func from(_ context: UnsafeMutableRawPointer?) -> CurlTransfer {
            guard let context else { preconditionFailure("libcurl called back without its context") }
            return Unmanaged<CurlTransfer>.fromOpaque(context).takeUnretainedValue()
        }

        private func mayConnect() -> Bool {
            isResolving = false
            return receiver != nil
        }

        /// libcurl sends a request again when a reused connection drops, even if the server has acted on it.
        private func maySend() -> Bool {
            guard isIdempotent || !hasSent else {
                failure = URLError(.networkConnectionLost, saying: "the connection closed with no reply")
                return false
            }
            hasSent = true
            return mayConnect()
        }

        private func receiveHeader(_ line: UnsafeRawBufferPointer) -> Int {
            do {
                if let response: FeedResponse = try head.read(line) { receiver?.receive(response) }
                return line.count
            } catch {
                failure = URLError(.badServerResponse, saying: error.description)
                return 0
            }
        }

        private func receiveBody(_ bytes: UnsafeRawBufferPointer) -> Int {
            // libcurl keeps these bytes, and offers them again when resumed.
            guard hasRoom else { return Int(CURL_WRITEFUNC_PAUSE) }
            hasRoom = receiver?.receive(Data(bytes)) ?? true
            return bytes.count
        }

        private static func code(for result: CURLcode) -> URLError.Code {
            switch result {
            case CURLE_URL_MALFORMAT: .badURL
            case CURLE_NOT_BUILT_IN: .unsupportedURL
            case CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY: .cannotFindHost
            // The only timeout that libcurl keeps here is the one on connecting.
            case CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT: .cannotConnectToHost
            case CURLE_PARTIAL_FILE, CURLE_RECV_ERROR, CURLE_SEND_ERROR, CURLE_GOT_NOTHING: .networkConnectionLost
            case CURLE_WEIRD_SERVER_REPLY, CURLE_UNSUPPORTED_PROTOCOL: .badServerResponse
            case CURLE_BAD_CONTENT_ENCODING: .cannotDecodeContentData
            case CURLE_SSL_CONNECT_ERROR: .secureConnectionFailed
            case CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE: .serverCertificateUntrusted
            case CURLE_SSL_CERTPROBLEM: .clientCertificateRejected
            default: .unknown
            }
        }
    }
#endif
