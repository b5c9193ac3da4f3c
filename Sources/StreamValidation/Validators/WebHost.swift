import Foundation

/// Judges the host of a URL by the steps that a browser takes: unescape, fold, then read as a number or as a name.
enum WebHost {
    private static let forbidden = Set("#%/:<>?@[\\]^|\u{FFFD}".unicodeScalars)

    static func isValid(_ text: Scalars) -> Bool {
        if text.first == "[", text.last == "]" {
            var address = in6_addr()
            return inet_pton(AF_INET6, String(text.dropFirst().dropLast()), &address) == 1
        }
        guard let unescaped = String(text).removingPercentEncoding else { return false }
        // Input methods for Chinese and Japanese give wide letters, digits and dots.
        var host = unescaped.precomposedStringWithCompatibilityMapping.lowercased()
            .replacingOccurrences(of: "\u{3002}", with: ".")[...].unicodeScalars
        if host.last == "." { host = host.dropLast() }
        guard !host.hidesCharacters, host.allSatisfy(isAllowed), let labels = host.domainLabels else { return false }
        guard labels.last.map(isNumber) == true else { return !labels.contains { $0.first?.isMark == true } }
        // Like a browser, and unlike `inet_pton`, this reads the short, octal and hexadecimal forms.
        var address = in_addr()
        return inet_aton(String(host), &address) == 1
    }

    private static func isAllowed(_ scalar: Unicode.Scalar) -> Bool {
        switch scalar.properties.generalCategory {
        case .control, .privateUse, .unassigned: false
        case .format: scalar.properties.isJoinControl
        default: !forbidden.contains(scalar)
        }
    }

    private static func isNumber(_ label: Scalars) -> Bool {
        label.allSatisfy(\.isASCIIDigit)
            || label.starts(with: "0x".unicodeScalars) && label.dropFirst(2).allSatisfy(\.properties.isASCIIHexDigit)
    }
}
