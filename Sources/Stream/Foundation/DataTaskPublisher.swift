import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

extension URLSession {
    /// Returns a publisher that loads a URL for each subscriber.
    public func dataTaskPublisher(for url: URL) -> DataTaskPublisher {
        dataTaskPublisher(for: URLRequest(url: url))
    }

    /// Returns a publisher that sends a request for each subscriber.
    public func dataTaskPublisher(for request: URLRequest) -> DataTaskPublisher {
        DataTaskPublisher(request: request, session: self)
    }

    /// Publishes the body and the response of one request, whatever its status, on the session's delegate queue.
    ///
    /// The session's own rules for redirects, cookies and caching apply. On Linux the timeout is rounded up to whole
    /// seconds, and a 401 with a Basic challenge comes with an empty body.
    ///
    /// - Demand: the request starts at the first demand.
    /// - Cancellation: cancels the task.
    public struct DataTaskPublisher: Publisher, Sendable {
        /// The body and the response.
        public typealias Output = (data: Data, response: URLResponse)
        /// Why the request failed.
        public typealias Failure = URLError

        /// The request to send.
        public let request: URLRequest
        /// The session that sends it.
        public let session: URLSession

        /// Makes a publisher for a request.
        public init(request: URLRequest, session: URLSession) {
            self.request = request
            self.session = session
        }

        /// Attaches a subscriber. The request waits for its demand.
        public func receive<S: Subscriber>(subscriber: S) where S.Input == Output, S.Failure == URLError {
            let outlet: Outlet<Output, URLError> = Outlet(subscriber)
            outlet.open {
                if let error: URLError = configurationError { return outlet.send(completion: .failure(error)) }
                let task: URLSessionDataTask = makeTask { result in
                    switch result {
                    case .success(let output): outlet.finish(with: output)
                    case .failure(let error): outlet.send(completion: .failure(error))
                    }
                }
                task.resume()
                outlet.onClose { URLSession.taskQueue.async { task.cancel() } }
            }
        }

        private func makeTask(completion: @escaping @Sendable (Result<Output, URLError>) -> Void) -> URLSessionDataTask
        {
            let challenges: ChallengeDecliner = ChallengeDecliner()
            let task: URLSessionDataTask = session.dataTask(with: safeRequest) { data, response, error in
                if let refusal: URLResponse = challenges.declined.withLock({ $0 }) {
                    completion(.success((Data(), refusal)))
                } else if let response, error == nil {
                    completion(.success((data ?? Data(), response)))
                } else {
                    let details: [String: any Error] = error.map { [NSUnderlyingErrorKey: $0] } ?? [:]
                    completion(.failure(error as? URLError ?? URLError(.unknown, userInfo: details)))
                }
            }
            #if canImport(FoundationNetworking)
                if !(session.delegate is any URLSessionTaskDelegate) { task.delegate = challenges }
            #endif
            return task
        }

        /// On Linux, every task of a session crashes if the session's timeout overflows as milliseconds.
        private var configurationError: URLError? {
            #if canImport(FoundationNetworking)
                let timeout: Double = session.configuration.timeoutIntervalForRequest
                guard abs(timeout) < 1e15 else {
                    let reason: String = "URLSession cannot use a timeoutIntervalForRequest of \(timeout) seconds"
                    return URLError(.unknown, userInfo: [NSLocalizedDescriptionKey: reason])
                }
            #endif
            return nil
        }

        /// On Linux, URLSession rounds a timeout down, crashes on a huge one, and ignores the initializer's.
        private var safeRequest: URLRequest {
            var safe: URLRequest = request
            #if canImport(FoundationNetworking)
                // A request does not show whether its timeout was set, so the default value is taken to mean no.
                let isDefault: Bool = request.timeoutInterval == 60
                let timeout: Double =
                    isDefault ? session.configuration.timeoutIntervalForRequest : request.timeoutInterval
                safe.timeoutInterval =
                    timeout < URLRequest.longestTimeout ? Swift.max(timeout.rounded(.up), 1) : URLRequest.longestTimeout
            #endif
            return safe
        }
    }
}

/// On Linux, a Basic challenge that has no credential never completes unless a delegate turns it down.
private final class ChallengeDecliner: NSObject, URLSessionTaskDelegate, Sendable {
    let declined: Locked<URLResponse?> = Locked(nil)

    func urlSession(
        _ session: URLSession,
        task: URLSessionTask,
        didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
    ) {
        if let credential: URLCredential = challenge.proposedCredential, challenge.previousFailureCount == 0 {
            return completionHandler(.useCredential, credential)
        }
        declined.exchange(challenge.failureResponse)
        completionHandler(.cancelAuthenticationChallenge, nil)
    }
}
