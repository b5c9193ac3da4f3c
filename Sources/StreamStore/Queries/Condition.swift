/// A test on an entity's fields, which the database evaluates.
///
/// Compare a key path with a value, and combine the results with `&&`, `||` and `!`:
///
///     \.minutes < 30 && \.name != "Dal"
///
/// `==` and `!=` treat `nil` as Swift does. A field that is `nil` is neither less nor greater than anything.
/// A query may hold up to 10,000 comparisons, nested up to 1,000 levels deep.
public struct Condition<Root: Entity>: Sendable {
    let clause: Clause

    /// Tests whether a field has one of `values`.
    public static func field<Value: FieldValue>(
        _ keyPath: KeyPath<Root, Value>, in values: some Sequence<Value>
    ) -> Condition {
        let stored = values.map(\.storedValue.sql)
        let present = stored.filter { $0 != .null }
        let clause = Clause(keyPath, .oneOf(present))
        let acceptsNil = present.count < stored.count
        return Condition(clause: acceptsNil ? clause.joined(by: .or, with: Clause(keyPath, equals: .null)) : clause)
    }

    /// Tests whether a text field starts with `prefix`, scalar by scalar. Letter case counts.
    public static func field(_ keyPath: KeyPath<Root, String>, hasPrefix prefix: String) -> Condition {
        Condition(clause: Clause(keyPath, hasPrefix: prefix))
    }

    /// Tests whether an optional text field starts with `prefix`, scalar by scalar. Letter case counts.
    public static func field(_ keyPath: KeyPath<Root, String?>, hasPrefix prefix: String) -> Condition {
        Condition(clause: Clause(keyPath, hasPrefix: prefix))
    }

    /// Tests whether a text field contains `text`, scalar by scalar. Letter case counts.
    public static func field(_ keyPath: KeyPath<Root, String>, contains text: String) -> Condition {
        Condition(clause: Clause(keyPath, .contains(text)))
    }

    /// Tests whether an optional text field contains `text`, scalar by scalar. Letter case counts.
    public static func field(_ keyPath: KeyPath<Root, String?>, contains text: String) -> Condition {
        Condition(clause: Clause(keyPath, .contains(text)))
    }

    /// Holds when both conditions do.
    public static func && (left: Condition, right: Condition) -> Condition {
        Condition(clause: left.clause.joined(by: .and, with: right.clause))
    }

    /// Holds when either condition does.
    public static func || (left: Condition, right: Condition) -> Condition {
        Condition(clause: left.clause.joined(by: .or, with: right.clause))
    }

    /// Holds when `condition` does not.
    public static prefix func ! (condition: Condition) -> Condition {
        Condition(clause: condition.clause.negated)
    }
}

/// Tests whether a field equals a value.
public func == <Root, Value: FieldValue>(field: KeyPath<Root, Value>, value: Value) -> Condition<Root> {
    Condition(clause: Clause(field, equals: value.storedValue.sql))
}

/// Tests whether a field differs from a value.
public func != <Root, Value: FieldValue>(field: KeyPath<Root, Value>, value: Value) -> Condition<Root> {
    !(field == value)
}

/// Tests whether a field is less than a value.
public func < <Root, Value: FieldValue & Comparable>(field: KeyPath<Root, Value>, value: Value) -> Condition<Root> {
    Condition(clause: Clause(field, "< ?", [value.storedValue.sql]))
}

/// Tests whether an optional field is less than a value.
public func < <Root, Value: FieldValue & Comparable>(field: KeyPath<Root, Value?>, value: Value) -> Condition<Root> {
    Condition(clause: Clause(field, "< ?", [value.storedValue.sql]))
}

/// Tests whether a field is at most a value.
public func <= <Root, Value: FieldValue & Comparable>(field: KeyPath<Root, Value>, value: Value) -> Condition<Root> {
    Condition(clause: Clause(field, "<= ?", [value.storedValue.sql]))
}

/// Tests whether an optional field is at most a value.
public func <= <Root, Value: FieldValue & Comparable>(field: KeyPath<Root, Value?>, value: Value) -> Condition<Root> {
    Condition(clause: Clause(field, "<= ?", [value.storedValue.sql]))
}

/// Tests whether a field is greater than a value.
public func > <Root, Value: FieldValue & Comparable>(field: KeyPath<Root, Value>, value: Value) -> Condition<Root> {
    Condition(clause: Clause(field, "> ?", [value.storedValue.sql]))
}

/// Tests whether an optional field is greater than a value.
public func > <Root, Value: FieldValue & Comparable>(field: KeyPath<Root, Value?>, value: Value) -> Condition<Root> {
    Condition(clause: Clause(field, "> ?", [value.storedValue.sql]))
}

/// Tests whether a field is at least a value.
public func >= <Root, Value: FieldValue & Comparable>(field: KeyPath<Root, Value>, value: Value) -> Condition<Root> {
    Condition(clause: Clause(field, ">= ?", [value.storedValue.sql]))
}

/// Tests whether an optional field is at least a value.
public func >= <Root, Value: FieldValue & Comparable>(field: KeyPath<Root, Value?>, value: Value) -> Condition<Root> {
    Condition(clause: Clause(field, ">= ?", [value.storedValue.sql]))
}
