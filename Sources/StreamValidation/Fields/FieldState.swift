/// A field's value at one moment, and what is known to be wrong with it.
public struct FieldState<Value> {
    /// The value, exactly as it was set.
    public let value: Value
    /// The failures, in the order of the rules.
    public internal(set) var errors: [ValidationError]
    /// Whether an async rule has yet to answer for this value.
    public internal(set) var isPending: Bool = false
    /// Grows with each change of a field that the state depends on.
    var revision: Int

    /// Whether there are no errors and no answer is outstanding.
    public var isValid: Bool { errors.isEmpty && !isPending }
}

extension FieldState: Sendable where Value: Sendable {}
