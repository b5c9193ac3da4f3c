import Foundation

extension RowCoder {
    /// Whether a body may have been saved by an earlier version of the type, which has half of its properties or more.
    ///
    /// Every entity has an id, so that counts only if the body decodes.
    func isLikely<Root: Entity>(_ stored: Data, of type: Root.Type) -> Bool {
        let names = propertyNames(in: stored)
        if let known = try? body(of: decode(type, from: stored)), 2 * propertyNames(in: known).count >= names.count {
            return true
        }
        guard let keys = KeyFinder.codingKeys(of: type) else { return false }
        let telling = names.filter { $0 != "id" }
        return !telling.isEmpty && 2 * telling.count { keys.init(stringValue: $0) != nil } >= telling.count
    }

    private func propertyNames(in body: Data) -> [String] { (try? propertyNames(ofObject: body)) ?? [] }
}

/// A decoder that stops a type as soon as it has named its coding keys.
private struct KeyFinder: Decoder {
    private struct Stop: Error {
        var keys: (any CodingKey.Type)?
    }

    let codingPath: [any CodingKey] = []
    let userInfo: [CodingUserInfoKey: Any] = [:]

    /// Nil if the type has no keys, or takes any.
    static func codingKeys(of type: (some Decodable).Type) -> (any CodingKey.Type)? {
        do {
            _ = try type.init(from: KeyFinder())
            return nil
        } catch {
            return (error as? Stop)?.keys.flatMap { $0.init(stringValue: UUID().uuidString) == nil ? $0 : nil }
        }
    }

    func container<Key>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> { throw Stop(keys: type) }
    func unkeyedContainer() throws -> any UnkeyedDecodingContainer { throw Stop() }
    func singleValueContainer() throws -> any SingleValueDecodingContainer { throw Stop() }
}
