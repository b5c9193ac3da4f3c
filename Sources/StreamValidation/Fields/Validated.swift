/// A property that keeps whatever it is given, and whose `$property` tells what is wrong with it.
///
///     @Validated([NotEmptyValidator(errorMessage: "Enter a name")]) var name: String = ""
///
/// Validators run only when errors are read or subscribed to. In an `ObservableObject`, a change fires
/// `objectWillChange`. In an `@Observable` class, mark it `@ObservationIgnored`: it tracks reads of its value and errors
/// by itself. In a class, any thread may read or set it.
///
/// A copy of a struct has values and errors of its own, but a subscriber that was there before the copy hears of changes
/// to both. While a struct or a local variable is being set, Swift forbids reading it, in a sink too; `statePublisher`
/// brings the value along.
@propertyWrapper public struct Validated<Value> {
    private var storage: FieldStorage<Value>

    /// Creates a field that is checked by `validators`, in order.
    public init(wrappedValue: Value, _ validators: [any Validator<Value>]) {
        storage = FieldStorage(wrappedValue) { value in validators.compactMap { $0.error(for: .some(value)) } }
    }

    /// Creates an optional field that is checked by `validators`, in order.
    public init<Wrapped>(wrappedValue: Value = nil, _ validators: [any Validator<Wrapped>]) where Value == Wrapped? {
        storage = FieldStorage(wrappedValue) { value in validators.compactMap { $0.error(for: value) } }
    }

    /// The value, exactly as it was set.
    public var wrappedValue: Value {
        get { storage.value }
        set {
            if !isKnownUniquelyReferenced(&storage) { storage = storage.copy() }
            storage.set(newValue)
        }
    }

    /// The field's errors and publishers.
    public var projectedValue: Validation<Value> { storage.validation }

    /// The way in for the property of a class, which lets a sink read the property while it is being set.
    public static subscript<Owner: AnyObject>(
        _enclosingInstance owner: Owner, wrapped wrappedKeyPath: ReferenceWritableKeyPath<Owner, Value>,
        storage storageKeyPath: ReferenceWritableKeyPath<Owner, Self>
    ) -> Value {
        get { owner[keyPath: storageKeyPath].wrappedValue }
        set { owner[keyPath: storageKeyPath].set(newValue, in: owner) }
    }

    func set(_ value: Value, in owner: AnyObject) { storage.owned(by: owner).set(value) }

    /// The way in for `$property` of a class, through which it learns of its owner.
    public static subscript<Owner: AnyObject>(
        _enclosingInstance owner: Owner, projected projectedKeyPath: KeyPath<Owner, Validation<Value>>,
        storage storageKeyPath: ReferenceWritableKeyPath<Owner, Self>
    ) -> Validation<Value> { owner[keyPath: storageKeyPath].validation(in: owner) }

    func validation(in owner: AnyObject) -> Validation<Value> { storage.owned(by: owner).validation }
}

extension Validated: Sendable where Value: Sendable {}

extension Validated: Equatable where Value: Equatable {
    /// Whether the values are equal.
    public static func == (lhs: Self, rhs: Self) -> Bool { lhs.wrappedValue == rhs.wrappedValue }
}

extension Validated: Encodable where Value: Encodable {
    /// Writes the value alone.
    public func encode(to encoder: any Encoder) throws {
        var container: any SingleValueEncodingContainer = encoder.singleValueContainer()
        try container.encode(wrappedValue)
    }
}
