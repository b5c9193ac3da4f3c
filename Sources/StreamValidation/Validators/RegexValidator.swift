import Foundation

/// Passes text that matches a pattern from its first character to its last. The pattern is compiled once.
///
/// A repeat inside a repeat, as in `([a-z]+ ?)+`, takes exponential time on text that almost matches. Make the separator
/// compulsory, so that there is one way to match: `[a-z]+( [a-z]+)* ?`.
public struct RegexValidator: Validator {
    /// A pattern that does not compile.
    public struct PatternError: LocalizedError, CustomStringConvertible {
        /// The pattern as it was given.
        public let pattern: String
        let reason: String

        /// The pattern, and what is wrong with it.
        public var description: String { "The pattern \"\(pattern)\" is not valid: \(reason)" }

        /// The same as `description`.
        public var errorDescription: String? { description }
    }

    /// What to tell the person whose value fails.
    public let errorMessage: String
    // Never changed after the initializer has compiled it, and each match keeps its state to itself.
    private nonisolated(unsafe) let regex: Regex<AnyRegexOutput>

    /// Creates a validator from a pattern in the source code. A bad one stops the program with a message that names it.
    public init(regex: String, errorMessage: String) {
        do {
            try self.init(pattern: regex, errorMessage: errorMessage)
        } catch {
            fatalError(error.description)
        }
    }

    /// Creates a validator from a pattern that is known only at run time, and throws if it does not compile.
    public init(pattern: String, errorMessage: String) throws(PatternError) {
        do {
            regex = try Regex(pattern)
            // A regex finishes compiling at its first match.
            _ = try regex.wholeMatch(in: "")
        } catch {
            throw PatternError(pattern: pattern, reason: "\(error)")
        }
        self.errorMessage = errorMessage
    }

    /// Creates a validator from a regex literal or a built regex.
    public init<Output>(regex: Regex<Output>, errorMessage: String) {
        self.regex = Regex(regex)
        self.errorMessage = errorMessage
        _ = isValid(value: "")
    }

    /// Whether the whole of `value` matches.
    public func isValid(value: String?) -> Bool { value.flatMap { try? regex.wholeMatch(in: $0) } != nil }
}
