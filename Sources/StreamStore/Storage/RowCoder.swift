import Foundation
internal import Stream

/// Turns entities into rows and back, for one connection.
final class RowCoder {
    private struct Unread: Decodable {
        init(from _: any Decoder) {}
    }

    /// What earlier saves have shown about the edits that take keys out of a body.
    var edits: [Edit: Edit.Finding] = [:]

    private let source: String
    private let decoder = JSONDecoder()
    private lazy var encoder: JSONEncoder = Self.makeEncoder(formatting: .withoutEscapingSlashes)
    private lazy var keyEncoder: JSONEncoder = Self.makeEncoder(formatting: [.withoutEscapingSlashes, .sortedKeys])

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
            let text = String(decoding: json, as: UTF8.self)
            if let number = Int64(text) { return .integer(number) }
            if let number = UInt64(text) { return .unsigned(number) }
            return .blob(Data(text.composed.utf8))
        } catch {
            throw StoreError(.unstorableValue, "the id of a \(Root.entityName) cannot be stored", coding: error)
        }
    }

    /// Throws for an id with a set in it, whose members come in another order each time, so that it would get many rows.
    func checkKeyIsStable<Root: Entity>(_ key: SQLValue, for id: Root.ID, of type: Root.Type) throws {
        func isUnordered(_ value: Any, depth: Int) -> Bool {
            let mirror = Mirror(reflecting: value)
            if mirror.displayStyle == .set || mirror.displayStyle == .dictionary, mirror.children.count > 1 {
                return true
            }
            return depth < 8 && mirror.children.contains { isUnordered($0.value, depth: depth + 1) }
        }
        guard case .blob(let json) = key, json.contains(UInt8(ascii: "[")), isUnordered(id, depth: 0) else { return }
        // The type may sort them itself. Copies that are alive together each have an order of their own.
        let copies = (0..<32).compactMap { _ in try? decoder.decode(Root.ID.self, from: json) }
        guard try copies.contains(where: { try self.key(for: $0, of: type) != key }) else { return }
        throw StoreError(
            .unstorableValue,
            "the id of a \(Root.entityName) cannot be stored: it encodes in another order each time; use a sorted array"
        )
    }

    func encode<Root: Entity>(_ entity: Root, key: SQLValue) throws -> Data {
        var refusal: String { "\(Root.entityName) with id \(key) cannot be stored" }
        do {
            let body: Data = try encoder.encode(entity)
            if try decoder.decode(Root.self, from: body) == entity { return body }
        } catch {
            throw StoreError(.unstorableValue, refusal, coding: error)
        }
        throw StoreError(.unstorableValue, "\(refusal): it would not come back equal to what was saved")
    }

    /// Decodes a row whose first two columns are the id and the body.
    func decode<Root: Entity>(_ type: Root.Type, from row: Statement) throws -> Root {
        do {
            return try decode(type, from: row.data(1))
        } catch {
            var remedy = ""
            if case DecodingError.keyNotFound(let key, let context) = error, context.codingPath.isEmpty {
                let call = "addProperty(\(key.stringValue.debugDescription), to: \(type).self, value: …)"
                remedy = "; a migration can add it with \(call)"
            }
            throw undecodable(row, of: type, error, remedy: remedy)
        }
    }

    func decode<Root: Entity>(_ type: Root.Type, from body: Data) throws -> Root {
        try decoder.decode(type, from: body)
    }

    func body(of entity: some Entity) throws -> Data { try encoder.encode(entity) }

    func sortedBody(of entity: some Entity) throws -> Data { try keyEncoder.encode(entity) }

    /// The keys of the JSON object that is a row's body.
    func propertyNames(of type: (some Entity).Type, in row: Statement) throws -> [String] {
        do {
            return try propertyNames(ofObject: row.data(1))
        } catch {
            throw undecodable(row, of: type, error, remedy: "")
        }
    }

    func propertyNames(ofObject json: Data) throws -> [String] {
        Array(try decoder.decode([String: Unread].self, from: json).keys)
    }

    /// The JSON of an object with one property.
    func object(of value: some Encodable, named name: String, for type: (some Entity).Type) throws -> Data {
        do {
            return try encoder.encode([name: value])
        } catch {
            throw StoreError(.unstorableValue, "the property of \(type.entityName) cannot be added", coding: error)
        }
    }

    private func undecodable(_ row: Statement, of type: (some Entity).Type, _ error: any Error, remedy: String)
        -> StoreError
    {
        let subject = "\(source): \(type.entityName) with id \(row.value(0)) does not decode"
        return StoreError(.undecodableRow, subject, coding: error, remedy: remedy)
    }

    private static func makeEncoder(formatting: JSONEncoder.OutputFormatting) -> JSONEncoder {
        let encoder = JSONEncoder()
        encoder.outputFormatting = formatting
        return encoder
    }
}

extension StoreError {
    fileprivate init(_ kind: Kind, _ subject: String, coding error: any Error, remedy: String = "") {
        self.init(kind, "\(subject): \(explainCodingFailure(error))\(remedy)", underlying: error)
    }
}
