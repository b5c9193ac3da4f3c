extension Validator {
    /// Passes what both pass. It reports the first failure alone, and then does not run `other`.
    public func and(_ other: some Validator<ValueType>) -> AnyValidator<ValueType> {
        AnyValidator(errorMessage: errorMessage) { error(for: $0) ?? other.error(for: $0) }
    }

    /// Passes what either passes. When both fail it reports `errorMessage`, or else this validator's error.
    public func or(_ other: some Validator<ValueType>, errorMessage: String? = nil) -> AnyValidator<ValueType> {
        AnyValidator(errorMessage: errorMessage ?? self.errorMessage) { value in
            guard let first: ValidationError = error(for: value), other.error(for: value) != nil else { return nil }
            return errorMessage.map { ValidationError(message: $0) } ?? first
        }
    }

    /// Passes what this validator fails, except nil.
    public func not(errorMessage: String) -> AnyValidator<ValueType> {
        AnyValidator(errorMessage: errorMessage) { value in
            value != nil && error(for: value) != nil ? nil : ValidationError(message: errorMessage)
        }
    }

    /// Passes nil, blank text and empty collections, and checks every other value.
    public var onlyWhenFilledIn: AnyValidator<ValueType> {
        AnyValidator(errorMessage: errorMessage) { value in
            guard let value, isFilledIn(value) else { return nil }
            return error(for: value)
        }
    }
}

private func isFilledIn<Value>(_ value: Value) -> Bool {
    if let text: any StringProtocol = value as? any StringProtocol { return !String(text).isBlank }
    return (value as? any Collection)?.isEmpty != true
}
