/// Passes e-mail addresses as people type them: in any letter case or script, and with spaces around.
///
/// It refuses quoted names, invisible characters inside, addresses at an IP number or a host with no dot, and more than
/// 64 Unicode scalars before the `@` or 254 in all.
public struct EmailValidator: Validator {
    /// With the curly apostrophe, which phone keyboards put in place of the straight one.
    private static let punctuation = Set<Unicode.Scalar>("!#$%&'*+-/=?^_`{|}~\u{2019}".unicodeScalars)

    /// What to tell the person whose value fails.
    public let errorMessage: String

    /// Creates the validator.
    public init(errorMessage: String = "Enter a valid e-mail address") {
        self.errorMessage = errorMessage
    }

    /// Whether `value` is one well-formed address.
    public func isValid(value: String?) -> Bool { address(in: value) != nil }

    /// The address that was judged, without the spaces and invisible characters around it, or nil if `value` fails.
    public func address(in value: String?) -> String? {
        guard let address = value?.trimmedScalars, address.dropFirst(254).isEmpty, !address.hidesCharacters else {
            return nil
        }
        let halves = address.parts(separatedBy: "@")
        return halves.count == 2 && Self.isMailbox(halves[0]) && Self.isDomain(halves[1]) ? String(address) : nil
    }

    private static func isMailbox(_ name: Scalars) -> Bool {
        name.count <= 64
            && name.parts(separatedBy: ".").allSatisfy { word in
                !word.isEmpty && word.allSatisfy { $0.isWordPart || punctuation.contains($0) }
            }
    }

    private static func isDomain(_ name: Scalars) -> Bool {
        guard let labels = name.domainLabels, labels.count > 1, let last = labels.last else { return false }
        return last.count > 1 && !last.allSatisfy(\.isASCIIDigit)
            && labels.allSatisfy { label in
                label.first != "-" && label.last != "-" && label.allSatisfy { $0.isWordPart || $0 == "-" }
            }
    }
}
