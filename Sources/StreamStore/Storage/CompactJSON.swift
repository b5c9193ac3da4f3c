import Foundation

/// Finds the parts of well-formed JSON that has no white space, for `ReadBackDecoder`.
final class CompactJSON {
    typealias Member = (name: String, value: Range<Int>)

    private struct GaveUp: Error {}

    /// Members are searched one by one, which suits a struct but not a large dictionary.
    private static let maximumMembers: Int = 64

    /// Remembered, because a type's `init(from:)` may catch the error and go on.
    @exclusivity(unchecked) private(set) var hasGivenUp: Bool = false
    @exclusivity(unchecked) private var bytes: UnsafeRawBufferPointer
    private let foundation: JSONDecoder

    /// `bytes` must stay valid until `close()`.
    init(_ bytes: UnsafeRawBufferPointer, foundation: JSONDecoder) {
        self.bytes = bytes
        self.foundation = foundation
    }

    /// Lets go of the bytes, since a type may keep its decoder.
    func close() {
        bytes = UnsafeRawBufferPointer(start: nil, count: 0)
    }

    func giveUp() -> any Error {
        hasGivenUp = true
        return GaveUp()
    }

    /// Paths are not kept, so a type that looks at one is left to `JSONDecoder`.
    var untrackedPath: [any CodingKey] {
        hasGivenUp = true
        return []
    }

    func firstByte(at range: Range<Int>) -> UInt8? { slice(range).first }

    func text(at range: Range<Int>) -> String { String(decoding: slice(range), as: UTF8.self) }

    /// Nil unless the value is a string without escapes.
    func plainString(at range: Range<Int>) -> String? {
        guard firstByte(at: range) == UInt8(ascii: "\""), !slice(range).contains(UInt8(ascii: "\\")) else { return nil }
        return text(at: range.lowerBound + 1..<range.upperBound - 1)
    }

    func decodeWithFoundation<Value: Decodable>(_ type: Value.Type, at range: Range<Int>) throws -> Value {
        do { return try foundation.decode(type, from: Data(slice(range))) } catch { throw giveUp() }
    }

    func members(ofObjectAt range: Range<Int>) throws -> [Member] {
        guard firstByte(at: range) == UInt8(ascii: "{") else { throw giveUp() }
        var members: [Member] = []
        members.reserveCapacity(8)
        var start: Int = range.lowerBound + 1
        while start < range.upperBound - 1 {
            let colon: Int = endOfValue(from: start)
            guard members.count < Self.maximumMembers, let name = plainString(at: start..<colon) else { throw giveUp() }
            let end: Int = endOfValue(from: colon + 1)
            members.append((name, colon + 1..<end))
            start = end + 1
        }
        return members
    }

    func elements(ofArrayAt range: Range<Int>) throws -> [Range<Int>] {
        guard firstByte(at: range) == UInt8(ascii: "[") else { throw giveUp() }
        var elements: [Range<Int>] = []
        var start: Int = range.lowerBound + 1
        while start < range.upperBound - 1 {
            let end: Int = endOfValue(from: start)
            elements.append(start..<end)
            start = end + 1
        }
        return elements
    }

    private func slice(_ range: Range<Int>) -> UnsafeRawBufferPointer {
        UnsafeRawBufferPointer(rebasing: bytes[range.clamped(to: bytes.indices)])
    }

    /// The position of the comma, colon or bracket that follows the value.
    private func endOfValue(from start: Int) -> Int {
        let bytes: UnsafeRawBufferPointer = bytes
        var depth: Int = 0
        var position: Int = start
        while position < bytes.count {
            switch bytes[position] {
            case UInt8(ascii: "\""):
                position += 1
                while position < bytes.count, bytes[position] != UInt8(ascii: "\"") {
                    position += bytes[position] == UInt8(ascii: "\\") ? 2 : 1
                }
            case UInt8(ascii: "{"), UInt8(ascii: "["):
                depth += 1
            case UInt8(ascii: "}"), UInt8(ascii: "]"):
                if depth == 0 { return position }
                depth -= 1
            case UInt8(ascii: ","), UInt8(ascii: ":"):
                if depth == 0 { return position }
            default:
                break
            }
            position += 1
        }
        return position
    }
}
