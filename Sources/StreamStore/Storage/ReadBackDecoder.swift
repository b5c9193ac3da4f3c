import Foundation

/// Decodes JSON that `JSONEncoder` has just written, which makes it cheap to check every save.
///
/// It is quicker than `JSONDecoder` because it trusts the syntax. It gives the value that `JSONDecoder` would give, or
/// gives up: whatever is unusual or wrong is left for that to decide.
struct ReadBackDecoder: Decoder, SingleValueDecodingContainer {
    /// `JSONDecoder` reads these itself, and not through their `init(from:)`.
    private static let builtInTypes: [any (Decodable & Sendable).Type] = [
        Data.self, URL.self, Decimal.self, String.self, Bool.self, Double.self, Float.self, Int.self, Int8.self,
        Int16.self, Int32.self, Int64.self, Int128.self, UInt.self, UInt8.self, UInt16.self, UInt32.self, UInt64.self,
        UInt128.self,
    ]

    let json: CompactJSON
    let token: Int

    /// True only if `JSONDecoder` would turn `data` into a value equal to `expected`. `json` is working storage.
    static func confirms<Value: Decodable & Equatable>(_ data: Data, is expected: Value, using json: inout CompactJSON)
        -> Bool
    {
        // A type may have kept the decoder that it was given last time.
        if !isKnownUniquelyReferenced(&json) { json = CompactJSON() }
        json.load(data)
        guard !json.hasGivenUp else { return false }
        do {
            return try ReadBackDecoder(json: json, token: 0).decode(Value.self) == expected && !json.hasGivenUp
        } catch {
            return false
        }
    }

    /// Paths are not kept, so a type that looks at one is left to `JSONDecoder`.
    var codingPath: [any CodingKey] {
        json.giveUp()
        return []
    }

    var userInfo: [CodingUserInfoKey: Any] { [:] }

    func container<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        try json.checkObject(token)
        return KeyedDecodingContainer(Members<Key>(object: self))
    }

    func unkeyedContainer() throws -> any UnkeyedDecodingContainer {
        Elements(array: self, count: try json.elementCount(ofArray: token), nextToken: token + 1)
    }

    func singleValueContainer() -> any SingleValueDecodingContainer { self }

    func decodeNil() -> Bool { json.isNull(token) }

    func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
        if type == Int.self, let number = Int(json.text(of: token)) { return unsafeBitCast(number, to: type) }
        if type == Int64.self, let number = Int64(json.text(of: token)) { return unsafeBitCast(number, to: type) }
        if type == String.self, let text = json.plainString(token) { return unsafeBitCast(text, to: type) }
        if type == Bool.self, let truth = Bool(json.text(of: token)) { return unsafeBitCast(truth, to: type) }
        if type == Double.self, let number = json.ordinaryDouble(token) { return unsafeBitCast(number, to: type) }
        if Self.builtInTypes.contains(where: { $0 == type }) { return try json.decodeWithFoundation(type, token) }
        return try Value(from: self)
    }

    fileprivate func member(_ name: String) throws -> ReadBackDecoder {
        guard let member = json.member(name, of: token) else { throw json.giveUp() }
        return ReadBackDecoder(json: json, token: member)
    }
}

private struct Members<Key: CodingKey>: KeyedDecodingContainerProtocol {
    let object: ReadBackDecoder

    var codingPath: [any CodingKey] { object.codingPath }
    var allKeys: [Key] { object.json.names(in: object.token).compactMap(Key.init(stringValue:)) }

    func contains(_ key: Key) -> Bool { object.json.member(key.stringValue, of: object.token) != nil }
    func decodeNil(forKey key: Key) throws -> Bool { try object.member(key.stringValue).decodeNil() }

    @inline(__always)
    func decode<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value {
        try object.member(key.stringValue).decode(type)
    }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) throws
        -> KeyedDecodingContainer<Nested>
    {
        try object.member(key.stringValue).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
        try object.member(key.stringValue).unkeyedContainer()
    }

    func superDecoder() throws -> any Decoder { throw object.json.giveUp() }
    func superDecoder(forKey key: Key) throws -> any Decoder { throw object.json.giveUp() }
}

private struct Elements: UnkeyedDecodingContainer {
    let array: ReadBackDecoder
    let count: Int?
    var nextToken: Int
    var currentIndex: Int = 0

    var codingPath: [any CodingKey] { array.codingPath }
    var isAtEnd: Bool { currentIndex == count }

    mutating func decodeNil() throws -> Bool {
        try (isAtEnd || array.json.isNull(nextToken)) && next().decodeNil()
    }

    mutating func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
        // After an error that the type catches, `JSONDecoder` would still be at this element.
        do { return try next().decode(type) } catch { throw array.json.giveUp() }
    }

    mutating func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type) throws -> KeyedDecodingContainer<Nested>
    {
        try next().container(keyedBy: type)
    }

    mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer { try next().unkeyedContainer() }

    func superDecoder() throws -> any Decoder { throw array.json.giveUp() }

    private mutating func next() throws -> ReadBackDecoder {
        guard !isAtEnd else { throw array.json.giveUp() }
        defer {
            currentIndex += 1
            nextToken = array.json.next(after: nextToken)
        }
        return ReadBackDecoder(json: array.json, token: nextToken)
    }
}
