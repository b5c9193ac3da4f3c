/// One event from a `text/event-stream`.
public struct ServerSentEvent: Hashable, Sendable {
    /// The event's `data` lines, joined with line feeds.
    public var data: String
    /// The last `id` that the stream gave, on this event or before it. Save it to resume after this event.
    public var id: String?
    /// The event's name, or "message" if it has none.
    public var type: String

    /// Makes an event.
    public init(data: String, id: String? = nil, type: String = "message") {
        self.data = data
        self.id = id
        self.type = type
    }
}
