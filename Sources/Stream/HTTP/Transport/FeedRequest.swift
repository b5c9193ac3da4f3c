import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// An HTTP request, as a feed's hooks and its transport see it.
public struct FeedRequest: Sendable, Equatable {
    /// Where the request goes: an http or https URL.
    public var url: URL
    /// The method, such as "GET".
    public var method: String
    /// The header fields.
    public var headers: FeedHeaders
    /// The body, if there is one.
    public var body: Data?

    /// Makes a request.
    public init(url: URL, method: String = "GET", headers: FeedHeaders = [:], body: Data? = nil) {
        self.url = url
        self.method = method
        self.headers = headers
        self.body = body
    }

    /// Whether HTTP allows a client to send the request again on its own when a connection drops.
    public var isIdempotent: Bool {
        ["GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE"].contains(method)
    }

    /// Sets one parameter of the URL's query, replacing any of the same name, and escaping what needs it.
    public mutating func setQueryValue(_ value: String, for name: String) {
        guard var components: URLComponents = URLComponents(url: url, resolvingAgainstBaseURL: true) else { return }
        var items: [URLQueryItem] = components.percentEncodedQueryItems ?? []
        items.removeAll { $0.name.removingPercentEncoding == name }
        items.append(URLQueryItem(name: Self.escape(name), value: Self.escape(value)))
        components.percentEncodedQueryItems = items
        url = components.url ?? url
    }

    // Foundation leaves "+" alone, which servers read as a space.
    private static let unreserved: CharacterSet = CharacterSet(
        charactersIn: "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~")

    private static func escape(_ text: String) -> String {
        text.addingPercentEncoding(withAllowedCharacters: unreserved) ?? ""
    }
}

extension FeedRequest {
    init(_ request: URLRequest) throws(FeedError) {
        guard let url: URL = request.url else { throw FeedError(.invalidRequest, "the request has no URL") }
        guard request.httpBodyStream == nil else {
            throw FeedError(.invalidRequest, "a body stream cannot be sent twice; use httpBody")
        }
        self.init(
            url: url,
            method: request.httpMethod ?? "GET",
            headers: FeedHeaders(request.allHTTPHeaderFields ?? [:]),
            body: request.httpBody
        )
    }

    /// The request as a transport gets it: checked, and with the URL's user info moved into a header.
    func validated() throws(FeedError) -> FeedRequest {
        let scheme: String? = url.scheme?.lowercased()
        guard scheme == "http" || scheme == "https", url.host?.isEmpty == false else {
            throw FeedError(.invalidRequest, "the URL must start with http:// or https:// and name a host")
        }
        guard (1...65_535).contains(url.port ?? 80) else {
            throw FeedError(.invalidRequest, "the URL's port must be from 1 to 65535")
        }
        var request: FeedRequest = self
        request.method = method.uppercased()
        guard method.isHTTPToken else {
            throw FeedError(.invalidRequest, "\(method.debugDescription) is not an HTTP method")
        }
        if request.method == "GET" || request.method == "HEAD" {
            guard body?.isEmpty ?? true else {
                throw FeedError(.invalidRequest, "a \(request.method) request cannot have a body")
            }
            request.body = nil
        }
        for (name, value) in headers {
            guard name.isHTTPToken else {
                throw FeedError(.invalidRequest, "\(name.debugDescription) is not a header name")
            }
            guard !value.utf8.contains(where: { $0 == .lineFeed || $0 == .carriageReturn || $0 == 0 }) else {
                throw FeedError(.invalidRequest, "the value of the header \(name) has a line break or a NUL")
            }
        }
        request.moveUserInfoToHeader()
        return request
    }

    private mutating func moveUserInfoToHeader() {
        guard url.user != nil || url.password != nil,
            var components: URLComponents = URLComponents(url: url, resolvingAgainstBaseURL: true)
        else { return }
        let credentials: Data = Data("\(components.user ?? ""):\(components.password ?? "")".utf8)
        headers["Authorization"] = headers["Authorization"] ?? "Basic \(credentials.base64EncodedString())"
        components.user = nil
        components.password = nil
        url = components.url ?? url
    }
}

extension String {
    fileprivate var isHTTPToken: Bool {
        !isEmpty && utf8.allSatisfy { $0 > 0x20 && $0 < 0x7F && !#""(),/:;<=>?@[\]{}"#.utf8.contains($0) }
    }
}
