/// Passes text that holds more than whitespace and invisible characters.
public struct NotEmptyValidator: Validator {
    /// What to tell the person whose value fails.
    public let errorMessage: String

    /// Creates the validator.
    public init(errorMessage: String) {
        self.errorMessage = errorMessage
    }

    /// Whether there is anything to see in `value`.
    public func isValid(value: String?) -> Bool { value?.isBlank == false }
}

/// Passes text of a certain length, counted in the characters that people see: a flag or an accented letter is one.
public struct LengthValidator: Validator {
    /// What to tell the person whose value fails.
    public let errorMessage: String
    private let lengths: any RangeExpression<Int> & Sendable

    /// Creates a validator for a range of lengths, such as `8...` or `1...20`.
    public init(_ lengths: some RangeExpression<Int> & Sendable, errorMessage: String) {
        self.lengths = lengths
        self.errorMessage = errorMessage
    }

    /// Whether the length of `value` is in the range.
    public func isValid(value: String?) -> Bool { value.map { lengths.contains($0.count) } ?? false }
}

/// Passes the values in a range.
public struct RangeValidator<ValueType: Comparable>: Validator {
    /// What to tell the person whose value fails.
    public let errorMessage: String
    private let range: any RangeExpression<ValueType> & Sendable

    /// Creates a validator for a range, such as `18...` or `0..<1.0`.
    public init(_ range: some RangeExpression<ValueType> & Sendable, errorMessage: String) {
        self.range = range
        self.errorMessage = errorMessage
    }

    /// Whether `value` is in the range.
    public func isValid(value: ValueType?) -> Bool { value.map { range.contains($0) } ?? false }
}

/// Passes the values that a closure accepts. Nil fails without a call.
public struct ClosureValidator<ValueType>: Validator {
    /// What to tell the person whose value fails.
    public let errorMessage: String
    private let accepts: @Sendable (ValueType) -> Bool

    /// Creates a validator that asks `isValid`.
    @preconcurrency public init(errorMessage: String, isValid: @escaping @Sendable (ValueType) -> Bool) {
        self.errorMessage = errorMessage
        self.accepts = isValid
    }

    /// Whether the closure accepts `value`.
    public func isValid(value: ValueType?) -> Bool { value.map(accepts) ?? false }
}
