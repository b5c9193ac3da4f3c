import Stream
import Synchronization

/// Answers each chat in order and chats side by side, until `stop` publishes. Returns how many updates it has handled.
func runBot(on api: API, until stop: some Publisher<Void, Never>) async throws -> Int {
    let offset = Mutex<String?>(nil)
    let handled = try await api.updates
        .prefix(untilOutputFrom: stop)
        // The next poll makes the server forget this reply, so it must wait until all of this one is answered.
        .acknowledged(maxInFlight: 1) { reply in offset.withLock { $0 = reply.nextOffset ?? $0 } }
        .concatMap { reply in reply.split { $0.result }.publisher }
        .tryAsyncMap(maxConcurrent: 8, orderedBy: { $0.value.message?.chat.id }) { update in
            if let message = update.value.message, let text = message.text {
                try await api.send(Answer(chat: message.chat.id, text: "You said: \(text)"))
            }
            update.acknowledge()
        }
        .count()
        .firstValue()
    if let offset = offset.withLock({ $0 }) { try await api.confirm(before: offset) }
    return handled ?? 0
}
