import Foundation

/// Passes absolute URLs that have a host, in any letter case or script, and with spaces around.
///
/// It refuses spaces inside, and more than 8,192 Unicode scalars.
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
    public func isValid(value: String?) -> Bool {
        guard let url: Scalars = value?.trimmedScalars, url.dropFirst(8192).isEmpty, !url.contains(where: Self.isStray)
        else { return false }
        let scheme: Scalars = url.prefix { $0 != ":" }
        let rest: Scalars = url[scheme.endIndex...]
        guard schemes.contains(String(scheme).lowercased()), rest.starts(with: "://".unicodeScalars) else {
            return false
        }
        let authority: [Scalars] = rest.dropFirst(3).prefix { $0 != "/" && $0 != "?" && $0 != "#" }
            .parts(separatedBy: "@")
        return authority.count <= 2 && Self.isHostAndPort(authority[authority.count - 1])
    }

    /// Browsers read a backslash as a slash, so with one they could see another host than this validator does.
    private static func isStray(_ scalar: Unicode.Scalar) -> Bool {
        scalar.properties.isWhitespace || scalar.properties.generalCategory == .control
            || "\\<>\"".unicodeScalars.contains(scalar)
    }

    private static func isHostAndPort(_ text: Scalars) -> Bool {
        guard text.last != "]", let colon: Scalars.Index = text.lastIndex(of: ":") else { return isHost(text) }
        let port: Scalars = text[colon...].dropFirst()
        return port.allSatisfy(\.isASCIIDigit) && UInt16(String(port)) != nil && isHost(text[..<colon])
    }

    private static func isHost(_ host: Scalars) -> Bool {
        // Large enough for either family.
        var address: in6_addr = in6_addr()
        if host.first == "[", host.last == "]" {
            return inet_pton(AF_INET6, String(host.dropFirst().dropLast()), &address) == 1
        }
        return (host.last == "." ? host.dropLast() : host).isHostName || inet_pton(AF_INET, String(host), &address) == 1
    }
}
