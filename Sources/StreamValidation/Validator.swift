/// A rule that a value either meets or fails.
@preconcurrency public protocol Validator<ValueType>: Sendable {
    /// The type of the values that it checks.
    associatedtype ValueType

    /// What to tell the person whose value fails.
    var errorMessage: String { get }

    /// Whether `value` meets the rule.
    func isValid(value: ValueType?) -> Bool

    /// Throws if `value` fails. Fields call this, so implement it when the message depends on the value.
    func validate(value: ValueType?) throws(ValidationError)
}

extension Validator {
    /// Throws `errorMessage` if `value` fails.
    public func validate(value: ValueType?) throws(ValidationError) {
        if !isValid(value: value) { throw ValidationError(message: errorMessage) }
    }

    /// The same rule, with its type hidden.
    public var validator: AnyValidator<ValueType> { AnyValidator(self) }

    func error(for value: ValueType?) -> ValidationError? {
        do {
            try validate(value: value)
            return nil
        } catch {
            return error
        }
    }
}

/// A validator whose type is hidden.
public struct AnyValidator<ValueType>: Validator {
    /// What to tell the person whose value fails.
    public let errorMessage: String
    private let check: @Sendable (ValueType?) -> ValidationError?

    /// Wraps `validator`.
    public init(_ validator: some Validator<ValueType>) {
        self.init(errorMessage: validator.errorMessage) { validator.error(for: $0) }
    }

    init(errorMessage: String, check: @escaping @Sendable (ValueType?) -> ValidationError?) {
        self.errorMessage = errorMessage
        self.check = check
    }

    /// Whether `value` meets the rule.
    public func isValid(value: ValueType?) -> Bool { check(value) == nil }

    /// Throws the wrapped validator's error if `value` fails.
    public func validate(value: ValueType?) throws(ValidationError) {
        if let error: ValidationError = check(value) { throw error }
    }
}
