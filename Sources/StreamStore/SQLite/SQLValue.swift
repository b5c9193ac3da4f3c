import Foundation

/// A value as SQLite holds it.
enum SQLValue: Equatable, Sendable {
    case null
    case integer(Int64)
    case real(Double)
    case text(String)
    /// Text that is already UTF-8, which spares an entity's JSON the trip through `String`.
    case utf8(Data)
    case blob(Data)

    /// Text in Unicode's composed form, whose bytes compare the way Swift compares strings.
    static func comparable(_ text: String) -> SQLValue {
        .text(text.composed)
    }

    /// Numbers past `Int64.max` become big-endian blobs, which SQLite orders after every integer.
    static func unsigned(_ number: UInt64) -> SQLValue {
        if let signed = Int64(exactly: number) { return .integer(signed) }
        return .blob(withUnsafeBytes(of: number.bigEndian) { Data($0) })
    }

    /// SQLite would silently turn such a value into NULL.
    var isNaN: Bool {
        if case .real(let number) = self { number.isNaN } else { false }
    }
}

extension SQLValue: CustomStringConvertible {
    var description: String {
        switch self {
        case .null: "nil"
        case .integer(let number): String(number)
        case .real(let number): String(number)
        case .text(let text): String(text.prefix(200)).debugDescription
        case .utf8(let data), .blob(let data): String(decoding: data.prefix(200), as: UTF8.self)
        }
    }
}

extension String {
    /// Unicode's normalization form C.
    var composed: String {
        // Nothing below U+0300, whose first byte is 0xCC, changes when composed.
        if utf8.allSatisfy({ $0 < 0xCC }) { return self }
        // Foundation may take a leading U+FEFF for a byte-order mark, so a space goes first. It also leaves a
        // half-composed Hangul syllable as it is, unless that is taken apart beforehand.
        let result: String = (" " + self).decomposedStringWithCanonicalMapping.precomposedStringWithCanonicalMapping
        return String(decoding: result.utf8.dropFirst(), as: UTF8.self)
    }
}
