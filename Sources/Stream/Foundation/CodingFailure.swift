import Foundation

/// Says in one line where a value could not be encoded or decoded, and why.
package func explainCodingFailure(_ error: any Error) -> String {
    switch error {
    case DecodingError.keyNotFound(let key, let context):
        return "\(describe(context.codingPath + [key])) is missing"
    case DecodingError.typeMismatch(_, let context), DecodingError.valueNotFound(_, let context),
        DecodingError.dataCorrupted(let context):
        let detail: String? = (context.underlyingError as NSError?)?.userInfo[NSDebugDescriptionErrorKey] as? String
        return describe(detail.map { "not valid JSON: \($0)" } ?? context.debugDescription, at: context.codingPath)
    case EncodingError.invalidValue(_, let context):
        return describe(context.debugDescription, at: context.codingPath)
    default:
        return String(describing: error)
    }
}

private func describe(_ cause: String, at path: [any CodingKey]) -> String {
    (path.isEmpty ? "" : "at \(describe(path)): ") + (cause.hasSuffix(".") ? String(cause.dropLast()) : cause)
}

private func describe(_ path: [any CodingKey]) -> String {
    path.reduce(into: "") { text, key in
        text += key.intValue.map { "[\($0)]" } ?? (text.isEmpty ? key.stringValue : ".\(key.stringValue)")
    }
}
