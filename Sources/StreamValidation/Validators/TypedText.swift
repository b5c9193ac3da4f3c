/// Text is examined by scalar, which takes linear time and does not let a combining mark hide the `@` before it.
typealias Scalars = Substring.UnicodeScalarView

extension String {
    /// Whether there is nothing to see.
    var isBlank: Bool { unicodeScalars.allSatisfy(\.isInvisible) }

    /// The text without the spaces and invisible marks that typing and pasting leave around it.
    var trimmedScalars: Scalars {
        let rest = self[...].unicodeScalars.drop(while: \.isInvisible)
        return rest.lastIndex { !$0.isInvisible }.map { rest[...$0] } ?? rest
    }
}

extension Character {
    /// Whether it is an emoji in which each invisible scalar has a part.
    var isEmojiSequence: Bool {
        let scalars = Array(unicodeScalars)
        func isPicture(_ index: Int) -> Bool {
            scalars.indices.contains(index) && scalars[index].properties.isEmoji && !scalars[index].isASCII
        }
        // The flag of a region is a black flag, the region's code in tags, and a closing tag.
        let isFlag = scalars.first == "\u{1F3F4}" && scalars.last == "\u{E007F}" && scalars.count <= 9
        return scalars[0].properties.isEmoji
            && scalars.indices.dropFirst().allSatisfy { index in
                switch scalars[index].value {
                case 0xFE0E, 0xFE0F: scalars[index - 1].properties.isEmoji
                case 0x200D: isPicture(0) && isPicture(index + 1)
                case 0xE0020...0xE007F: isFlag
                default: !scalars[index].isInvisible
                }
            }
    }
}

extension Unicode.Scalar {
    var isInvisible: Bool {
        switch value {
        // The blank Braille cell and the annotation marks show nothing, though Unicode does not call them ignorable.
        case 0x2800, 0xFFF9...0xFFFB: true
        default: properties.isWhitespace || properties.isDefaultIgnorableCodePoint
        }
    }

    var isASCIIDigit: Bool { ("0"..."9").contains(self) }

    var isMark: Bool { [.nonspacingMark, .spacingMark, .enclosingMark].contains(properties.generalCategory) }

    /// Whether it can be part of a word in some script. Persian and the Indic scripts need the two joiners.
    var isWordPart: Bool {
        switch properties.generalCategory {
        case .uppercaseLetter, .lowercaseLetter, .titlecaseLetter, .modifierLetter, .otherLetter, .nonspacingMark,
            .spacingMark, .decimalNumber, .letterNumber:
            true
        default: properties.isJoinControl
        }
    }

    /// Whether a joiner after it can change how a word is written.
    fileprivate var takesJoiner: Bool {
        switch value {
        // From Arabic to Myanmar, then Khmer and Mongolian.
        case 0x0600...0x109F, 0x1780...0x18AF: properties.isAlphabetic || isMark
        default: properties.canonicalCombiningClass == .virama
        }
    }
}

extension Scalars {
    /// Whether it holds a space or an invisible character, other than a joiner in a script that needs one.
    var hidesCharacters: Bool {
        var previous: Unicode.Scalar = " "
        return contains { scalar in
            defer { previous = scalar }
            return scalar.isInvisible && !(scalar.properties.isJoinControl && previous.takesJoiner)
        }
    }

    /// The same, but the joiners, selectors and tags that an emoji is made of do not count.
    var hidesCharactersOutsideEmoji: Bool {
        guard hidesCharacters else { return false }
        return String(self).contains { !$0.isEmojiSequence && String($0)[...].unicodeScalars.hidesCharacters }
    }

    func parts(separatedBy separator: Unicode.Scalar) -> [Scalars] {
        split(separator: separator, omittingEmptySubsequences: false)
    }

    /// The parts between the dots, or nil if the whole or a part has a length that DNS cannot carry.
    var domainLabels: [Scalars]? {
        let labels = parts(separatedBy: ".")
        return count <= 253 && labels.allSatisfy { (1...63).contains($0.count) } ? labels : nil
    }
}
