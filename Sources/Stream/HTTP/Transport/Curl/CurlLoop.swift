#if Curl
    internal import CCurl
    import Foundation

    /// The thread that drives every transfer of one transport. Other threads only leave it commands.
    // Unchecked: `mailbox` is locked, `curl_multi_wakeup` is safe on any thread, and the rest belongs to `run`.
    final class CurlLoop: @unchecked Sendable {
        enum Command {
            case start(Int, FeedRequest, any FeedReceiver, certificateAuthorities: String?)
            case resume(Int)
            case cancel(Int)
            case write(Int, [UInt8], didWrite: @Sendable () -> Void)
            /// Ends a WebSocket with its closing handshake, or cancels it if it has not opened.
            case close(Int, lastBytes: [UInt8])
            case exitWhenIdle
        }

        private struct Mailbox {
            var commands: [Command] = []
            var lastID: Int = 0
            var hasExited: Bool = false
        }

        private static let initialization: CURLcode = curl_global_init(Int(CURL_GLOBAL_SSL))

        private let multi: UnsafeMutableRawPointer?
        private let mailbox = Locked<Mailbox>(Mailbox())
        private var transfers: [Int: CurlTransfer] = [:]
        private var idsByHandle: [UnsafeMutableRawPointer: Int] = [:]
        /// For those of the transfers that only had to connect, and have.
        private var sockets: [Int: CurlSocket] = [:]
        private var exitsWhenIdle: Bool = false

        init() {
            multi = Self.initialization == CURLE_OK ? curl_multi_init() : nil
            if multi != nil { Self.startThread { self.run() } }
        }

        deinit {
            // Closing a TLS connection writes to it.
            nonisolated(unsafe) let multi = multi
            Self.startThread { curl_multi_cleanup(multi) }
        }

        /// Before 7.88, libcurl can raise SIGPIPE whatever its options say. Blocked, the signal is only an error.
        private static func startThread(_ body: @escaping @Sendable () -> Void) {
            let thread = Thread {
                var signals = sigset_t()
                sigemptyset(&signals)
                sigaddset(&signals, SIGPIPE)
                pthread_sigmask(SIG_BLOCK, &signals, nil)
                body()
            }
            thread.name = "StreamCurl"
            thread.start()
        }

        func makeTransferID() -> Int {
            mailbox.withLock { mailbox in
                mailbox.lastID += 1
                return mailbox.lastID
            }
        }

        func submit(_ command: Command) {
            guard multi != nil else {
                if case .start(_, _, let receiver, _) = command { receiver.finish(throwing: CurlTransfer.setUpError) }
                return
            }
            let needsWaking: Bool = mailbox.withLock { mailbox in
                if !mailbox.hasExited { mailbox.commands.append(command) }
                return mailbox.commands.count == 1
            }
            if needsWaking { curl_multi_wakeup(multi) }
        }

        private func run() {
            while true {
                for command in mailbox.withLock({ exchange(&$0.commands, with: []) }) { perform(command) }
                var count: Int32 = 0
                curl_multi_perform(multi, &count)
                while let message: CURLMsg = curl_multi_info_read(multi, &count)?.pointee {
                    guard message.msg == CURLMSG_DONE, let id: Int = idsByHandle[message.easy_handle] else { continue }
                    sockets[id] = message.data.result == CURLE_OK ? transfers[id]?.makeSocket() : nil
                    if sockets[id] == nil { remove(id)?.finish(message.data.result) }
                }
                for id in sockets.compactMap({ $1.serve() ? nil : $0 }) { _ = remove(id) }
                if exitsWhenIdle, transfers.isEmpty { return mailbox.withLock { $0.hasExited = true } }
                wait()
            }
        }

        private func wait() {
            let waiting = sockets.values.filter { $0.interest.events != 0 }
            var interests = waiting.map(\.interest)
            // libcurl shortens the wait to suit its own timers.
            let milliseconds = sockets.values.reduce(60_000) { min($0, $1.patience) }
            curl_multi_poll(multi, &interests, UInt32(interests.count), milliseconds, nil)
            for (socket, interest) in zip(waiting, interests) where interest.revents != 0 { socket.noteReadiness() }
        }

        private func perform(_ command: Command) {
            switch command {
            case .start(let id, let request, let receiver, let authorities):
                guard let transfer = CurlTransfer(request, receiver, certificateAuthorities: authorities),
                    curl_multi_add_handle(multi, transfer.handle) == CURLM_OK
                else { return receiver.finish(throwing: CurlTransfer.setUpError) }
                transfers[id] = transfer
                idsByHandle[transfer.handle] = id
            case .resume(let id):
                if let socket = sockets[id] { return socket.resume() }
                if let result: CURLcode = transfers[id]?.resume(), result != CURLE_OK { remove(id)?.finish(result) }
            case .write(let id, let bytes, let didWrite):
                sockets[id]?.write(bytes, didWrite: didWrite)
            case .close(let id, let lastBytes):
                if sockets[id]?.close(after: lastBytes) != true { perform(.cancel(id)) }
            case .cancel(let id):
                if sockets[id]?.isClosing == true { return }
                // Removing a transfer waits for its DNS lookup, and so would every other. It ends itself after that.
                if transfers[id]?.isResolving == true { transfers[id]?.abandon() } else { _ = remove(id) }
            case .exitWhenIdle:
                exitsWhenIdle = true
            }
        }

        private func remove(_ id: Int) -> CurlTransfer? {
            guard let transfer: CurlTransfer = transfers.removeValue(forKey: id) else { return nil }
            idsByHandle[transfer.handle] = nil
            sockets.removeValue(forKey: id)?.shutDown()
            curl_multi_remove_handle(multi, transfer.handle)
            return transfer
        }
    }
#endif
