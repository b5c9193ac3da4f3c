/// Passes e-mail addresses as people type them: in any letter case or script, and with spaces around.
///
/// It refuses quoted names, addresses at an IP number or a host with no dot, and more than 64 Unicode scalars before
/// the `@` or 254 in all.
public struct EmailValidator: Validator {
    /// With the curly apostrophe, which phone keyboards put in place of the straight one.
    private static let punctuation: Set<Unicode.Scalar> = Set("!#$%&'*+-/=?^_`{|}~\u{2019}".unicodeScalars)

    /// What to tell the person whose value fails.
    public let errorMessage: String

    /// Creates the validator.
    public init(errorMessage: String = "Enter a valid e-mail address") {
        self.errorMessage = errorMessage
    }

    /// Whether `value` is one well-formed address.
    public func isValid(value: String?) -> Bool {
        guard let address: Scalars = value?.trimmedScalars, address.dropFirst(254).isEmpty else { return false }
        let halves: [Scalars] = address.parts(separatedBy: "@")
        return halves.count == 2 && Self.isMailbox(halves[0]) && Self.isDomain(halves[1])
    }

    private static func isMailbox(_ name: Scalars) -> Bool {
        name.count <= 64
            && name.parts(separatedBy: ".").allSatisfy { word in
                !word.isEmpty && word.allSatisfy { $0.isWordPart || punctuation.contains($0) }
            }
    }

    private static func isDomain(_ name: Scalars) -> Bool {
        let labels: [Scalars] = name.parts(separatedBy: ".")
        return name.isHostName && labels.count > 1 && labels[labels.count - 1].count > 1
    }
}
