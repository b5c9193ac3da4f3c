import Foundation

/// An index of well-formed JSON that has no white space, for `ReadBackDecoder`. Its storage serves one text after another.
///
/// Values and the names of members are numbered in the order of the text, from zero.
final class CompactJSON {
    private struct Token {
        let start: Int
        var end: Int = 0
        /// The number of the first token that is not inside this one.
        var next: Int = 0
        /// How many tokens are directly inside this one.
        var count: Int = 0
        /// Whether it is a string without escapes.
        var isPlainString: Bool = false
    }

    private struct GaveUp: Error {}

    /// Well within the depth that `JSONDecoder` accepts.
    private static let maximumDepth: Int = 100
    /// Members are searched one by one, which suits a struct but not a large dictionary.
    private static let maximumMembers: Int = 64

    /// Remembered, because a type's `init(from:)` may catch the error and go on.
    @exclusivity(unchecked) private(set) var hasGivenUp: Bool = false
    @exclusivity(unchecked) private var bytes: [UInt8] = []
    @exclusivity(unchecked) private var tokens: [Token] = []
    private lazy var foundation: JSONDecoder = JSONDecoder()

    func load(_ data: Data) {
        hasGivenUp = false
        bytes.removeAll(keepingCapacity: true)
        tokens.removeAll(keepingCapacity: true)
        data.withUnsafeBytes { (text: UnsafeRawBufferPointer) in
            bytes.append(contentsOf: text)
            _ = index(text, from: 0, depth: 0)
        }
    }

    @discardableResult
    func giveUp() -> any Error {
        hasGivenUp = true
        return GaveUp()
    }

    // MARK: Single values

    func isNull(_ token: Int) -> Bool { firstByte(of: token) == UInt8(ascii: "n") }

    func text(of token: Int) -> String { text(in: tokens[token].start..<tokens[token].end) }

    func plainString(_ token: Int) -> String? {
        tokens[token].isPlainString ? text(in: tokens[token].start + 1..<tokens[token].end - 1) : nil
    }

    /// Nil for text that may have overflowed or underflowed, which `JSONDecoder` refuses.
    func ordinaryDouble(_ token: Int) -> Double? {
        let text: String = text(of: token)
        guard let number = Double(text), number.isNormal || text == "0" else { return nil }
        return number
    }

    func decodeWithFoundation<Value: Decodable>(_ type: Value.Type, _ token: Int) throws -> Value {
        let text: Data = Data(bytes[tokens[token].start..<tokens[token].end])
        do { return try foundation.decode(type, from: text) } catch { throw giveUp() }
    }

    // MARK: Containers

    func next(after token: Int) -> Int { tokens[token].next }

    func elementCount(ofArray token: Int) throws -> Int {
        guard firstByte(of: token) == UInt8(ascii: "[") else { throw giveUp() }
        return tokens[token].count
    }

    func checkObject(_ token: Int) throws {
        guard firstByte(of: token) == UInt8(ascii: "{"), tokens[token].count <= 2 * Self.maximumMembers else {
            throw giveUp()
        }
    }

    func names(in object: Int) -> [String] {
        var names: [String] = []
        var name: Int = object + 1
        while name < next(after: object) {
            if let text = plainString(name) { names.append(text) } else { giveUp() }
            name = next(after: name + 1)
        }
        return names
    }

    func member(_ wanted: String, of object: Int) -> Int? {
        let size: Int = wanted.utf8.count + 2
        var name: Int = object + 1
        while name < next(after: object) {
            if tokens[name].end - tokens[name].start == size, plainString(name) == wanted { return name + 1 }
            name = next(after: name + 1)
        }
        // Names that differ in their bytes can still be equal strings.
        if names(in: object).contains(wanted) { giveUp() }
        return nil
    }

    private func firstByte(of token: Int) -> UInt8 { bytes[tokens[token].start] }

    private func text(in range: Range<Int>) -> String {
        bytes.withUnsafeBufferPointer { String(decoding: UnsafeBufferPointer(rebasing: $0[range]), as: UTF8.self) }
    }

    /// Adds the tokens of the value at `start`, and returns where it ends.
    private func index(_ text: UnsafeRawBufferPointer, from start: Int, depth: Int) -> Int {
        guard depth < Self.maximumDepth else {
            giveUp()
            return text.count
        }
        let number: Int = tokens.count
        var token: Token = Token(start: start)
        var position: Int = start + 1
        tokens.append(token)
        switch text[start] {
        case UInt8(ascii: "\""):
            token.isPlainString = true
            while position < text.count, text[position] != UInt8(ascii: "\"") {
                if text[position] == UInt8(ascii: "\\") {
                    token.isPlainString = false
                    position += 1
                }
                position += 1
            }
            position += 1
        case UInt8(ascii: "{"), UInt8(ascii: "["):
            while position < text.count, !text[position].closesContainer {
                // After the first value, each has a comma or a colon before it.
                position = index(text, from: token.count == 0 ? position : position + 1, depth: depth + 1)
                token.count += 1
            }
            position += 1
        case UInt8(ascii: "N"):
            // The encoder writes a decimal's NaN, which makes the whole text unreadable.
            giveUp()
            fallthrough
        default:
            while position < text.count, text[position] != UInt8(ascii: ","), !text[position].closesContainer {
                position += 1
            }
        }
        token.end = position
        token.next = tokens.count
        tokens[number] = token
        return position
    }
}

extension UInt8 {
    fileprivate var closesContainer: Bool { self == UInt8(ascii: "}") || self == UInt8(ascii: "]") }
}
