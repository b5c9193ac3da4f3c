#if canImport(FoundationNetworking)
    import Foundation
    import FoundationNetworking

    /// The delegate of a publisher's task on Linux. It stands in for the caller's, and passes each question on to it.
    final class DataTaskRelay: NSObject, URLSessionTaskDelegate, Sendable {
        /// The 401 whose challenge was turned down. Left unanswered, it would never complete.
        let declined = Locked<URLResponse?>(nil)

        private let session: URLSession
        private let guarded: GuardedTask

        init(for session: URLSession, guarding guarded: GuardedTask) {
            self.session = session
            self.guarded = guarded
        }

        private var delegate: (any URLSessionTaskDelegate)? { session.delegate as? any URLSessionTaskDelegate }

        func urlSession(
            _: URLSession,
            task: URLSessionTask,
            willPerformHTTPRedirection response: HTTPURLResponse,
            newRequest request: URLRequest,
            completionHandler: @escaping @Sendable (URLRequest?) -> Void
        ) {
            let follow: @Sendable (URLRequest?) -> Void = { [guarded] next in guarded.answer { completionHandler(next) }
            }
            guard let delegate else { return follow(request) }
            delegate.urlSession(
                session, task: task, willPerformHTTPRedirection: response, newRequest: request,
                completionHandler: follow)
        }

        func urlSession(
            _: URLSession,
            task: URLSessionTask,
            didReceive challenge: URLAuthenticationChallenge,
            completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
        ) {
            let answer: @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void = {
                [guarded] disposition, credential in guarded.answer { completionHandler(disposition, credential) }
            }
            if let delegate {
                delegate.urlSession(session, task: task, didReceive: challenge, completionHandler: answer)
            } else if let credential = challenge.proposedCredential, challenge.previousFailureCount == 0 {
                answer(.useCredential, credential)
            } else {
                declined.exchange(challenge.failureResponse)
                answer(.cancelAuthenticationChallenge, nil)
            }
        }

        func urlSession(
            _: URLSession,
            task: URLSessionTask,
            didSendBodyData bytesSent: Int64,
            totalBytesSent: Int64,
            totalBytesExpectedToSend: Int64
        ) {
            delegate?.urlSession(
                session, task: task, didSendBodyData: bytesSent, totalBytesSent: totalBytesSent,
                totalBytesExpectedToSend: totalBytesExpectedToSend)
        }

        func urlSession(
            _: URLSession, task: URLSessionTask,
            needNewBodyStream completionHandler: @escaping @Sendable (InputStream?) -> Void
        ) {
            guard let delegate else { return completionHandler(nil) }
            delegate.urlSession(session, task: task, needNewBodyStream: completionHandler)
        }
    }

    extension URLSession {
        private struct Twin {
            weak var original: URLSession?
            let session: URLSession
        }

        private static let twins = Locked<[ObjectIdentifier: Twin]>([:])

        /// This session, or if it has a cache, one like it without: there, a cancel near completion crashes.
        ///
        /// A twin is kept while its original lives, so that connections are reused.
        var withoutCache: URLSession {
            guard configuration.urlCache != nil else { return self }
            let id = ObjectIdentifier(self)
            if let twin = Self.twins.withLock({ $0[id] }), twin.original === self { return twin.session }
            let uncached = configuration.copy() as? URLSessionConfiguration ?? configuration
            uncached.urlCache = nil
            let twin = URLSession(configuration: uncached, delegate: nil, delegateQueue: delegateQueue)
            // A twin that is dropped finishes its tasks, each of which keeps it alive.
            release(
                Self.twins.withLock { twins in
                    let displaced = twins
                    twins = twins.filter { $0.value.original != nil }
                    twins[id] = Twin(original: self, session: twin)
                    return displaced
                })
            return twin
        }
    }
#endif
