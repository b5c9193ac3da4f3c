#if Curl
    import CCurl
    import Foundation
    import Stream

    #if canImport(FoundationNetworking)
        import FoundationNetworking
    #endif

    /// One request on a libcurl easy handle. It belongs to the loop's thread.
    final class CurlTransfer {
        static var setUpError: URLError { error(.unknown, "libcurl could not set up the request") }

        let handle: UnsafeMutableRawPointer
        private let receiver: any FeedReceiver
        private let errorText: UnsafeMutablePointer<CChar> = .allocate(capacity: Int(CURL_ERROR_SIZE))
        private var headerList: UnsafeMutablePointer<curl_slist>?
        private var head: ResponseHeadParser = ResponseHeadParser()
        private var hasRoom: Bool = true
        private var sendsLeft: Int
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
            sendsLeft = request.isIdempotent ? .max : 1
            var results: [CURLcode] = describe(request) + installCallbacks()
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

        func finish(_ result: CURLcode) {
            if let failure {
                receiver.finish(throwing: failure)
            } else if result != CURLE_OK {
                let text: String = String(
                    cString: errorText.pointee == 0 ? curl_easy_strerror(result) : UnsafePointer(errorText))
                receiver.finish(throwing: Self.error(Self.code(for: result), text))
            } else if head.isComplete {
                receiver.finish(throwing: nil)
            } else {
                // libcurl calls this a success.
                receiver.finish(throwing: Self.error(.networkConnectionLost, "the reply ended inside its headers"))
            }
        }

        private func describe(_ request: FeedRequest) -> [CURLcode] {
            // A name with a colon and no value turns off libcurl's own header; a semicolon sends an empty one.
            var lines: [String] = request.headers.map { name, value in
                value.allSatisfy(\.isWhitespace) ? "\(name);" : "\(name): \(value)"
            }
            if request.headers["Expect"] == nil { lines.append("Expect:") }
            for line in lines { headerList = curl_slist_append(headerList, line) }
            var results: [CURLcode] = [
                stream_curl_set_pointer(handle, CURLOPT_URL, request.url.absoluteString),
                stream_curl_set_number(handle, CURLOPT_PROTOCOLS, Int(CURLPROTO_HTTP | CURLPROTO_HTTPS)),
                stream_curl_set_pointer(handle, CURLOPT_CUSTOMREQUEST, request.method),
                stream_curl_set_number(handle, CURLOPT_NOBODY, request.method == "HEAD" ? 1 : 0),
                stream_curl_set_pointer(handle, CURLOPT_HTTPHEADER, headerList),
                stream_curl_set_pointer(handle, CURLOPT_USERAGENT, "StreamCurl"),
                stream_curl_set_pointer(handle, CURLOPT_ACCEPT_ENCODING, ""),
                // A paused HTTP/2 stream goes on filling memory until its window is used up.
                stream_curl_set_number(handle, CURLOPT_HTTP_VERSION, Int(CURL_HTTP_VERSION_1_1)),
                stream_curl_set_number(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1),
                stream_curl_set_number(handle, CURLOPT_TCP_KEEPALIVE, 1),
                stream_curl_set_number(handle, CURLOPT_NOSIGNAL, 1),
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
                stream_curl_set_pointer(handle, CURLOPT_PREREQDATA, context),
                stream_curl_set_pointer(handle, CURLOPT_HEADERDATA, context),
                stream_curl_set_pointer(handle, CURLOPT_WRITEDATA, context),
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

        /// libcurl sends a request again when a reused connection drops, even if the server has acted on it.
        private func maySend() -> Bool {
            sendsLeft -= 1
            if sendsLeft < 0 { failure = Self.error(.networkConnectionLost, "the connection closed with no reply") }
            return sendsLeft >= 0
        }

        private func receiveHeader(_ line: UnsafeRawBufferPointer) -> Int {
            do {
                if let response: FeedResponse = try head.read(line) { receiver.receive(response) }
                return line.count
            } catch {
                failure = Self.error(.badServerResponse, error.description)
                return 0
            }
        }

        private func receiveBody(_ bytes: UnsafeRawBufferPointer) -> Int {
            // libcurl keeps these bytes, and offers them again when resumed.
            guard hasRoom else { return Int(CURL_WRITEFUNC_PAUSE) }
            hasRoom = receiver.receive(Data(bytes))
            return bytes.count
        }

        private static func error(_ code: URLError.Code, _ text: String) -> URLError {
            URLError(code, userInfo: [NSLocalizedDescriptionKey: text])
        }

        private static func code(for result: CURLcode) -> URLError.Code {
            switch result {
            case CURLE_URL_MALFORMAT: .badURL
            case CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY: .cannotFindHost
            // The only timeout that libcurl keeps here is the one on connecting.
            case CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT: .cannotConnectToHost
            case CURLE_PARTIAL_FILE, CURLE_RECV_ERROR, CURLE_SEND_ERROR, CURLE_GOT_NOTHING: .networkConnectionLost
            case CURLE_WEIRD_SERVER_REPLY, CURLE_UNSUPPORTED_PROTOCOL: .badServerResponse
            case CURLE_BAD_CONTENT_ENCODING: .cannotDecodeContentData
            case CURLE_SSL_CONNECT_ERROR: .secureConnectionFailed
            case CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE: .serverCertificateUntrusted
            default: .unknown
            }
        }
    }
#endif
