/// Text is examined by scalar, which takes linear time and does not let a combining mark hide the `@` before it.
typealias Scalars = Substring.UnicodeScalarView

extension String {
    /// Whether there is nothing to see.
    var isBlank: Bool { unicodeScalars.allSatisfy(\.isInvisible) }

    /// The text without the spaces and invisible marks that typing and pasting leave around it.
    var trimmedScalars: Scalars {
        let rest: Scalars = self[...].unicodeScalars.drop(while: \.isInvisible)
        return rest.lastIndex { !$0.isInvisible }.map { rest[...$0] } ?? rest
    }
}

extension Unicode.Scalar {
    var isInvisible: Bool { properties.isWhitespace || properties.isDefaultIgnorableCodePoint }

    var isASCIIDigit: Bool { ("0"..."9").contains(self) }

    /// Whether it can be part of a word in some script. Persian and the Indic scripts need the two joiners.
    var isWordPart: Bool {
        switch properties.generalCategory {
        case .uppercaseLetter, .lowercaseLetter, .titlecaseLetter, .modifierLetter, .otherLetter, .nonspacingMark,
            .spacingMark, .decimalNumber, .letterNumber:
            true
        default: properties.isJoinControl
        }
    }
}

extension Scalars {
    func parts(separatedBy separator: Unicode.Scalar) -> [Scalars] {
        split(separator: separator, omittingEmptySubsequences: false)
    }

    /// Whether it is labels joined by dots, of which the last is not a number.
    var isHostName: Bool {
        let labels: [Scalars] = parts(separatedBy: ".")
        return count <= 253 && labels.last?.allSatisfy(\.isASCIIDigit) == false
            && labels.allSatisfy { label in
                (1...63).contains(label.count) && label.first != "-" && label.last != "-"
                    && label.allSatisfy { $0.isWordPart || $0 == "-" }
            }
    }
}
