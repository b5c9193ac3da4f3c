import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// An HTTP request, as a feed's hooks and its transport see it.
public struct FeedRequest: Sendable, Equatable {
    /// Where the request goes: an http or https URL, or a ws or wss one for a WebSocket.
    public var url: URL
    /// The method, such as "GET".
    public var method: String
    /// The header fields.
    public var headers: FeedHeaders
    /// The body, if there is one.
    public var body: Data?
    /// Set if the request asks for a WebSocket, and so for a `SocketExchange`.
    var upgrade: Upgrade?

    struct Upgrade: Equatable {
        /// For a transport that puts messages together itself.
        let maximumMessageSize: Int
    }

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

    /// "http" or "https", whichever carries a request like this one to `url`. Nil if neither does.
    func carrier(to url: URL) -> String? {
        switch url.scheme?.lowercased() {
        case "http": "http"
        case "https": "https"
        case "ws" where upgrade != nil: "http"
        case "wss" where upgrade != nil: "https"
        default: nil
        }
    }

    var isRead: Bool { method == "GET" || method == "HEAD" }

    /// Sets one parameter of the URL's query, replacing any of the same name, and escaping what needs it.
    public mutating func setQueryValue(_ value: String, for name: String) {
        guard var components = URLComponents(url: url, resolvingAgainstBaseURL: true) else { return }
        var items: [URLQueryItem] = components.percentEncodedQueryItems ?? []
        items.removeAll { $0.name.removingPercentEncoding == name }
        items.append(URLQueryItem(name: Self.escape(name), value: Self.escape(value)))
        components.percentEncodedQueryItems = items
        url = components.url ?? url
    }

    // Foundation leaves "+" alone, which servers read as a space.
    private static let unreserved = CharacterSet(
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
}
