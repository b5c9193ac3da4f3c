extension String {
    /// The text with escapes for what would break a line, steer a terminal, reorder the text or be illegal in XML.
    func printable(escaping specials: [Unicode.Scalar] = []) -> String {
        unicodeScalars.reduce(into: "") { text, scalar in
            let category: Unicode.GeneralCategory = scalar.properties.generalCategory
            if [.control, .lineSeparator, .paragraphSeparator].contains(category) || scalar.properties.isBidiControl
                || scalar.properties.isNoncharacterCodePoint
            {
                text += "\\u{\(String(scalar.value, radix: 16))}"
            } else {
                if specials.contains(scalar) { text += "\\" }
                text.unicodeScalars.append(scalar)
            }
        }
    }

    /// The text, or as much of it as fits into `width` columns with an ellipsis.
    func cut(to width: Int) -> String {
        guard displayWidth > width else { return self }
        var used = 1
        return prefix { character in
            used += String(character).displayWidth
            return used <= width
        } + "…"
    }

    /// About how many columns of a terminal it takes: two for an emoji or an East Asian character.
    var displayWidth: Int {
        reduce(0) { width, character in
            let isWide: Bool = character.unicodeScalars.contains { scalar in
                switch scalar.value {
                case 0x1100...0x115F, 0x2E80...0xA4CF, 0xAC00...0xD7A3, 0xFE0F, 0xFF01...0xFF60: true
                default: scalar.properties.isEmojiPresentation || scalar.properties.isIdeographic
                }
            }
            return width + (isWide ? 2 : 1)
        }
    }
}
