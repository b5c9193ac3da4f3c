/// HTTP header fields, whose names match in any letter case.
///
/// Unlike `URLRequest`, this keeps a value that has a line break, so that the feed can report it.
public struct FeedHeaders: Sendable, Equatable, ExpressibleByDictionaryLiteral, Sequence {
    private var fields: [(name: String, value: String)] = []

    /// Makes headers from a dictionary.
    public init(_ fields: [String: String] = [:]) {
        for (name, value) in fields { self[name] = value }
    }

    /// Makes headers from a dictionary literal.
    public init(dictionaryLiteral elements: (String, String)...) {
        for (name, value) in elements { self[name] = value }
    }

    /// The value of a field. Setting nil removes it.
    public subscript(name: String) -> String? {
        get { index(of: name).map { fields[$0].value } }
        set {
            if let index: Int = index(of: name) { fields.remove(at: index) }
            if let newValue { fields.append((name, newValue)) }
        }
    }

    /// Iterates over the names and values.
    public func makeIterator() -> IndexingIterator<[(name: String, value: String)]> {
        fields.makeIterator()
    }

    /// Whether both have the same fields, in any order.
    public static func == (left: FeedHeaders, right: FeedHeaders) -> Bool {
        left.fields.count == right.fields.count && left.fields.allSatisfy { right[$0.name] == $0.value }
    }

    private func index(of name: String) -> Int? {
        fields.firstIndex { field in
            field.name.utf8.count == name.utf8.count
                && field.name.utf8.elementsEqual(name.utf8) { $0.lowercased == $1.lowercased }
        }
    }
}

extension UInt8 {
    fileprivate var lowercased: UInt8 { self >= UInt8(ascii: "A") && self <= UInt8(ascii: "Z") ? self + 32 : self }
}
