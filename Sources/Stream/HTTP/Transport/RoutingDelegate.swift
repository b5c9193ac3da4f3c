import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Hands each task's callbacks to its receiver, because on Linux a task's own delegate gets no data.
final class RoutingDelegate: NSObject, URLSessionDataDelegate, Sendable {
    struct Route {
        let receiver: any FeedReceiver
        var hasResponse: Bool = false
    }

    let routes: Locked<[Int: Route]> = Locked([:])

    func urlSession(
        _ session: URLSession,
        dataTask: URLSessionDataTask,
        didReceive response: URLResponse,
        completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
    ) {
        report(response, of: dataTask)
        completionHandler(.allow)
    }

    func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
        routes.withLock { $0[dataTask.taskIdentifier] }?.receiver.receive(data)
    }

    func urlSession(
        _ session: URLSession,
        task: URLSessionTask,
        willPerformHTTPRedirection response: HTTPURLResponse,
        newRequest request: URLRequest,
        completionHandler: @escaping @Sendable (URLRequest?) -> Void
    ) {
        end(task, with: response, error: nil)
        #if canImport(FoundationNetworking)
            // Calling the handler crashes if the task is cancelled meanwhile.
            task.cancel()
        #else
            completionHandler(nil)
        #endif
    }

    func urlSession(
        _ session: URLSession,
        task: URLSessionTask,
        didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
    ) {
        // A challenge with no response is part of the TLS handshake.
        guard let response: URLResponse = challenge.failureResponse else {
            return completionHandler(.performDefaultHandling, nil)
        }
        // On Linux, the default handling of a Basic challenge never completes.
        end(task, with: response, error: nil)
        completionHandler(.cancelAuthenticationChallenge, nil)
    }

    func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
        // A redirect status with no Location gets no response callback.
        end(task, with: task.response, error: error.map(Self.normalize))
    }

    private func report(_ response: URLResponse?, of task: URLSessionTask) {
        guard let response: HTTPURLResponse = response as? HTTPURLResponse, response.statusCode >= 200 else { return }
        let route: Route? = routes.withLock { routes in
            defer { routes[task.taskIdentifier]?.hasResponse = true }
            return routes[task.taskIdentifier]
        }
        guard let route, !route.hasResponse else { return }
        var headers: FeedHeaders = [:]
        for (name, value) in response.allHeaderFields {
            if let name: String = name.base as? String { headers[name] = value as? String }
        }
        route.receiver.receive(FeedResponse(statusCode: response.statusCode, headers: headers))
    }

    private func end(_ task: URLSessionTask, with response: URLResponse?, error: (any Error)?) {
        report(response, of: task)
        routes.withLock { $0.removeValue(forKey: task.taskIdentifier) }?.receiver.finish(throwing: error)
    }

    /// Drops the failing URL, which may hold secrets, and corrects the codes that mislead on Linux.
    private static func normalize(_ error: any Error) -> any Error {
        guard var code: URLError.Code = (error as? URLError)?.code else { return error }
        let message: String = error.localizedDescription
        if code == .unknown, message.lowercased().contains("certificate") {
            code = .serverCertificateUntrusted
        } else if code == .unsupportedURL {
            // The feed checked the URL, so this is a reply that is not HTTP.
            code = .badServerResponse
        }
        return URLError(code, userInfo: [NSLocalizedDescriptionKey: message])
    }
}
