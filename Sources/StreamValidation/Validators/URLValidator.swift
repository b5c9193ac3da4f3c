/// Passes absolute URLs that have a host, in any letter case or script, and with spaces around.
///
/// It judges hosts as browsers do, and refuses more than 8,192 Unicode scalars, and spaces or invisible characters
/// inside, other than those of an emoji after the host.
public struct URLValidator: Validator {
    /// What to tell the person whose value fails.
    public let errorMessage: String
    private let schemes: Set<String>

    /// Creates a validator for URLs with one of `schemes`.
    public init(schemes: Set<String> = ["http", "https"], errorMessage: String = "Enter a valid web address") {
        self.schemes = Set(schemes.map { $0.lowercased() })
        self.errorMessage = errorMessage
    }

    /// Whether `value` is one well-formed URL.
    public func isValid(value: String?) -> Bool { address(in: value) != nil }

    /// The URL that was judged, without the spaces and invisible characters around it, or nil if `value` fails.
    public func address(in value: String?) -> String? {
        guard let text = value, case let url = text.trimmedScalars, url.dropFirst(8192).isEmpty,
            !url.contains(where: Self.isStray)
        else {
            return nil
        }
        let scheme = url.prefix { $0 != ":" }
        let rest = url[scheme.endIndex...]
        guard schemes.contains(String(scheme).lowercased()), rest.starts(with: "://".unicodeScalars) else { return nil }
        let start = rest.dropFirst(3).prefix { $0 != "/" && $0 != "?" && $0 != "#" }
        guard !url[..<start.endIndex].hidesCharacters, !url[start.endIndex...].hidesCharactersOutsideEmoji else {
            return nil
        }
        let authority = start.parts(separatedBy: "@")
        guard authority.count <= 2, Self.isHostAndPort(authority[authority.count - 1]) else { return nil }
        return String(url) + (start.endIndex < url.endIndex ? Self.endOfEmoji(after: url, in: text) : "")
    }

    /// What trimming has taken from an emoji at the very end, such as the selector of a red heart.
    private static func endOfEmoji(after url: Scalars, in text: String) -> String {
        let last = text.unicodeScalars[url.index(before: url.endIndex)...].prefix(9)
        guard let character = String(last).first, character.isEmojiSequence, last.first?.isASCII == false else {
            return ""
        }
        return String(String.UnicodeScalarView(character.unicodeScalars.dropFirst()))
    }

    /// Browsers read a backslash as a slash, so with one they could see another host than this validator does.
    private static func isStray(_ scalar: Unicode.Scalar) -> Bool {
        scalar.properties.generalCategory == .control || "\\<>\"".unicodeScalars.contains(scalar)
    }

    private static func isHostAndPort(_ text: Scalars) -> Bool {
        guard text.last != "]", let colon = text.lastIndex(of: ":") else { return WebHost.isValid(text) }
        let port = text[colon...].dropFirst()
        let isPort = port.isEmpty || port.allSatisfy(\.isASCIIDigit) && UInt16(String(port)) != nil
        return isPort && WebHost.isValid(text[..<colon])
    }
}
