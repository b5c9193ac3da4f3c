import Foundation

/// Decodes JSON that `JSONEncoder` has just written, which makes it cheap to check every save.
///
/// It is quicker than `JSONDecoder` because it trusts the syntax. It gives the value that `JSONDecoder` would give, or
/// none: whatever is unusual or wrong is left for that to decide.
struct ReadBackDecoder: Decoder, SingleValueDecodingContainer {
    /// `JSONDecoder` reads these itself, and not through their `init(from:)`.
    private static let builtInTypes: [any Any.Type] = [
        Data.self, URL.self, Decimal.self, String.self, Bool.self, Double.self, Float.self, Int.self, Int8.self,
        Int16.self, Int32.self, Int64.self, Int128.self, UInt.self, UInt8.self, UInt16.self, UInt32.self, UInt64.self,
        UInt128.self,
    ]
    /// Each level scans its text again, so depth multiplies the cost.
    private static let maximumDepth: Int = 16

    let json: CompactJSON
    let range: Range<Int>
    let depth: Int

    /// `foundation` has its default strategies, and reads the single values that have no quicker way.
    static func decode<Value: Decodable>(_ type: Value.Type, from data: Data, foundation: JSONDecoder) -> Value? {
        data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            let json: CompactJSON = CompactJSON(bytes, foundation: foundation)
            defer { json.close() }
            let value: Value? = try? ReadBackDecoder(json: json, range: 0..<bytes.count, depth: 0).decode(type)
            return json.hasGivenUp ? nil : value
        }
    }

    var codingPath: [any CodingKey] { json.untrackedPath }
    var userInfo: [CodingUserInfoKey: Any] { [:] }

    func container<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        KeyedDecodingContainer(Members<Key>(parent: self, members: try json.members(ofObjectAt: range)))
    }

    func unkeyedContainer() throws -> any UnkeyedDecodingContainer {
        Elements(parent: self, elements: try json.elements(ofArrayAt: range))
    }

    func singleValueContainer() -> any SingleValueDecodingContainer { self }

    func decodeNil() -> Bool { json.firstByte(at: range) == UInt8(ascii: "n") }

    func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
        if type == Int.self, let number = Int(json.text(at: range)) { return unsafeBitCast(number, to: type) }
        if type == Int64.self, let number = Int64(json.text(at: range)) { return unsafeBitCast(number, to: type) }
        if type == String.self, let text = json.plainString(at: range) { return unsafeBitCast(text, to: type) }
        if type == Bool.self, let truth = Bool(json.text(at: range)) { return unsafeBitCast(truth, to: type) }
        if type == Double.self, let number = Double(json.text(at: range)), number.isNormal {
            return unsafeBitCast(number, to: type)
        }
        guard depth < Self.maximumDepth else { throw json.giveUp() }
        if Self.builtInTypes.contains(where: { $0 == type }) { return try json.decodeWithFoundation(type, at: range) }
        return try Value(from: child(at: range))
    }

    fileprivate func child(at range: Range<Int>) -> ReadBackDecoder {
        ReadBackDecoder(json: json, range: range, depth: depth + 1)
    }
}

private struct Members<Key: CodingKey>: KeyedDecodingContainerProtocol {
    let parent: ReadBackDecoder
    let members: [CompactJSON.Member]

    var codingPath: [any CodingKey] { parent.codingPath }
    var allKeys: [Key] { members.compactMap { Key(stringValue: $0.name) } }

    func contains(_ key: Key) -> Bool { range(of: key) != nil }
    func decodeNil(forKey key: Key) throws -> Bool { try value(for: key).decodeNil() }

    func decode<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value {
        try value(for: key).decode(type)
    }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) throws
        -> KeyedDecodingContainer<Nested>
    {
        try value(for: key).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
        try value(for: key).unkeyedContainer()
    }

    func superDecoder() throws -> any Decoder { throw parent.json.giveUp() }
    func superDecoder(forKey key: Key) throws -> any Decoder { throw parent.json.giveUp() }

    private func range(of key: Key) -> Range<Int>? {
        let name: String = key.stringValue
        return members.first { $0.name == name }?.value
    }

    private func value(for key: Key) throws -> ReadBackDecoder {
        guard let range = range(of: key) else { throw parent.json.giveUp() }
        return parent.child(at: range)
    }
}

private struct Elements: UnkeyedDecodingContainer {
    let parent: ReadBackDecoder
    let elements: [Range<Int>]
    var currentIndex: Int = 0

    var codingPath: [any CodingKey] { parent.codingPath }
    var count: Int? { elements.count }
    var isAtEnd: Bool { currentIndex == elements.count }

    mutating func decodeNil() throws -> Bool {
        if try next().decodeNil() { return true }
        currentIndex -= 1
        return false
    }

    mutating func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
        // After an error that the type catches, `JSONDecoder` would still be at this element.
        do { return try next().decode(type) } catch { throw parent.json.giveUp() }
    }

    mutating func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type) throws -> KeyedDecodingContainer<Nested>
    {
        try next().container(keyedBy: type)
    }

    mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer { try next().unkeyedContainer() }

    func superDecoder() throws -> any Decoder { throw parent.json.giveUp() }

    private mutating func next() throws -> ReadBackDecoder {
        guard !isAtEnd else { throw parent.json.giveUp() }
        defer { currentIndex += 1 }
        return parent.child(at: elements[currentIndex])
    }
}
