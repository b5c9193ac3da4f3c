import Foundation

/// One reason why a value was refused. Two errors are equal when their messages are.
public struct ValidationError: LocalizedError, Hashable, CustomStringConvertible {
    /// What to tell the person.
    public let message: String
    /// The error that kept an async rule from getting an answer, if that is what happened.
    public let underlyingError: (any Error)?

    /// Creates an error that shows `message`.
    public init(message: String, underlyingError: (any Error)? = nil) {
        self.message = message
        self.underlyingError = underlyingError
    }

    /// The message.
    public var description: String { message }
    /// The message.
    public var errorDescription: String? { message }
    /// The message.
    public var localizedDescription: String { message }

    /// Whether the messages are the same.
    public static func == (lhs: Self, rhs: Self) -> Bool { lhs.message == rhs.message }

    /// Hashes the message.
    public func hash(into hasher: inout Hasher) { hasher.combine(message) }
}
