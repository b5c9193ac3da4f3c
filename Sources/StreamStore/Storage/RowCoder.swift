import Foundation

/// Turns entities into rows and back, for one transaction or snapshot.
final class RowCoder {
    /// Reading back doubles the cost of a save. Past this many of one type, a transaction is a bulk import, the
    /// type's own coding has been tried, and only JSON that could have lost something is read back.
    static let fullyCheckedSaves: Int = 1000

    private let source: String
    private let decoder: JSONDecoder = JSONDecoder()
    private lazy var encoder: JSONEncoder = Self.makeEncoder(formatting: .withoutEscapingSlashes)
    private lazy var keyEncoder: JSONEncoder = Self.makeEncoder(formatting: [.withoutEscapingSlashes, .sortedKeys])
    private var saveCounts: [ObjectIdentifier: Int] = [:]

    /// `source` names the database in errors.
    init(source: String) {
        self.source = source
    }

    /// An id's key follows from its JSON alone, so wrapping an id in a type that encodes the same keeps its rows.
    func key<Root: Entity>(for id: Root.ID, of type: Root.Type) throws -> SQLValue {
        if Root.ID.self == Int.self, let number = id as? Int { return .integer(Int64(number)) }
        if Root.ID.self == String.self, let text = id as? String { return .comparable(text) }
        if Root.ID.self == UUID.self, let uuid = id as? UUID { return .text(uuid.uuidString) }
        do {
            let json: Data = try keyEncoder.encode(id)
            if json.first == UInt8(ascii: "\"") { return .comparable(try decoder.decode(String.self, from: json)) }
            let text: String = String(decoding: json, as: UTF8.self)
            if let number = Int64(text) { return .integer(number) }
            if let number = UInt64(text) { return .unsigned(number) }
            return .blob(Data(text.composed.utf8))
        } catch {
            throw StoreError(.unstorableValue, "the id of a \(Root.entityName) cannot be stored: \(cause(error))")
        }
    }

    func encode<Root: Entity>(_ entity: Root, key: SQLValue) throws -> Data {
        var problem: String = "it would not come back equal to what was saved"
        do {
            let body: Data = try encoder.encode(entity)
            let count: Int = saveCounts[ObjectIdentifier(Root.self), default: 0]
            if count >= Self.fullyCheckedSaves, !Self.mayHaveLostSomething(body) { return body }
            if try decoder.decode(Root.self, from: body) == entity {
                saveCounts[ObjectIdentifier(Root.self)] = count + 1
                return body
            }
        } catch {
            problem = cause(error)
        }
        throw StoreError(.unstorableValue, "\(Root.entityName) with id \(key) cannot be stored: \(problem)")
    }

    /// Decodes a row whose first two columns are the id and the body.
    func decode<Value>(_ row: Statement, entityName: String, _ decode: (Data, JSONDecoder) throws -> Value) throws
        -> Value
    {
        do {
            return try decode(row.data(1), decoder)
        } catch {
            throw StoreError(
                .undecodableRow, "\(source): \(entityName) with id \(row.value(0)) does not decode: \(cause(error))")
        }
    }

    /// Looks for what Foundation's JSON can change or fail to read: `null` (an optional inside an optional),
    /// `NaN` and very long numbers (decimals), `:/` (a URL with a base), and very deep nesting.
    private static func mayHaveLostSomething(_ body: Data) -> Bool {
        body.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            var recent: UInt32 = 0
            var digits: Int = 0
            var depth: Int = 0
            var isInString: Bool = false
            var isEscaped: Bool = false
            for byte in bytes {
                recent = recent << 8 | UInt32(byte)
                if isInString {
                    if recent & 0xFFFF == 0x3A2F { return true }
                    isInString = isEscaped || byte != UInt8(ascii: "\"")
                    isEscaped = !isEscaped && byte == UInt8(ascii: "\\")
                    continue
                }
                switch byte {
                case UInt8(ascii: "\""): isInString = true
                case UInt8(ascii: "n"), UInt8(ascii: "N"): return true
                case UInt8(ascii: "["), UInt8(ascii: "{"): depth += 1
                case UInt8(ascii: "]"), UInt8(ascii: "}"): depth -= 1
                case UInt8(ascii: ","): digits = 0
                case UInt8(ascii: "0")...UInt8(ascii: "9"): digits += 1
                default: break
                }
                if digits > 30 || depth > 100 { return true }
            }
            return false
        }
    }

    private static func makeEncoder(formatting: JSONEncoder.OutputFormatting) -> JSONEncoder {
        let encoder: JSONEncoder = JSONEncoder()
        encoder.outputFormatting = formatting
        return encoder
    }

    private func cause(_ error: any Error) -> String {
        func describe(_ path: [any CodingKey], _ text: String) -> String {
            path.isEmpty ? text : "at \"\(path.map { $0.stringValue }.joined(separator: "."))\": \(text)"
        }
        switch error {
        case DecodingError.keyNotFound(let key, let context):
            return describe(context.codingPath, "\"\(key.stringValue)\" is missing")
        case DecodingError.typeMismatch(_, let context), DecodingError.valueNotFound(_, let context),
            DecodingError.dataCorrupted(let context):
            return describe(context.codingPath, context.debugDescription)
        case EncodingError.invalidValue(_, let context):
            return describe(context.codingPath, context.debugDescription)
        default:
            return String(describing: error)
        }
    }
}
