/// An encoder of whole documents, such as `JSONEncoder`.
public protocol TopLevelEncoder {
    /// The type of a document.
    associatedtype Output

    /// Returns `value` as a document.
    func encode<T: Encodable>(_ value: T) throws -> Output
}

/// A decoder of whole documents, such as `JSONDecoder`.
public protocol TopLevelDecoder {
    /// The type of a document.
    associatedtype Input

    /// Returns the value that a document holds.
    func decode<T: Decodable>(_ type: T.Type, from: Input) throws -> T
}
