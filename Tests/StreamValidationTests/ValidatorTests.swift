import Foundation
import StreamValidation
import Testing

@Suite struct ValidatorTests {
    struct LongEnough: Validator {
        let errorMessage = "Too short"
        func isValid(value: String?) -> Bool { (value?.count ?? 0) >= 3 }
    }

    let digits = RegexValidator(regex: "[0-9]+", errorMessage: "Digits")

    func message<V: Validator>(_ validator: V, _ value: V.ValueType?) -> String? {
        do { try validator.validate(value: value) } catch { return error.message }
        return nil
    }

    @Test func aCustomValidatorThrowsItsMessage() {
        #expect(message(LongEnough(), "ab") == "Too short")
        #expect(message(LongEnough().validator, "ab") == "Too short")
        #expect(message(LongEnough(), "abc") == nil)
        #expect((ValidationError(message: "Too short") as any Error).localizedDescription == "Too short")
    }

    @Test func nilFailsEveryBuiltIn() {
        let all: [any Validator<String>] = [
            NotEmptyValidator(errorMessage: ""), LengthValidator(0..., errorMessage: ""), EmailValidator(),
            RegexValidator(regex: ".*", errorMessage: ""), URLValidator(), RangeValidator(""..., errorMessage: ""),
            ClosureValidator(errorMessage: "") { _ in true }, digits.not(errorMessage: ""),
        ]
        #expect(all.allSatisfy { !$0.isValid(value: nil) })
    }

    @Test func whitespaceAloneIsEmpty() {
        let validator = NotEmptyValidator(errorMessage: "")
        for text in ["", " ", "\t\r\n", "\u{A0}\u{3000}", "\u{FEFF}\u{200B}"] {
            #expect(!validator.isValid(value: text))
        }
        #expect(validator.isValid(value: " a "))
    }

    @Test func lengthCountsWhatPeopleSee() {
        let validator = LengthValidator(2...3, errorMessage: "")
        #expect(validator.isValid(value: "👨‍👩‍👧🇳🇴e\u{301}"))
        #expect(!validator.isValid(value: "👨‍👩‍👧"))
        #expect(!validator.isValid(value: "abcd"))
    }

    @Test func rangesKeepTheirBounds() {
        let validator = RangeValidator(1..<3, errorMessage: "")
        #expect((0...3).map { validator.isValid(value: $0) } == [false, true, true, false])
        #expect(!RangeValidator(...1.0, errorMessage: "").isValid(value: .nan))
        #expect(!RangeValidator(1.0..., errorMessage: "").isValid(value: .nan))
    }

    @Test func theWholeTextMustMatch() {
        for text in ["12a", "a12", "12\n", ""] { #expect(!digits.isValid(value: text)) }
        #expect(RegexValidator(regex: "a|ab", errorMessage: "").isValid(value: "ab"))
        let literal = RegexValidator(regex: /(a)b+/.ignoresCase(), errorMessage: "")
        #expect(literal.isValid(value: "ABB"))
        #expect(!literal.isValid(value: "abc"))
    }

    @Test func aBadPatternIsNamed() async {
        let error = #expect(throws: RegexValidator.PatternError.self) {
            try RegexValidator(pattern: "[0-9", errorMessage: "")
        }
        #expect(error?.localizedDescription.contains("\"[0-9\"") == true)
        let exit = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
            _ = RegexValidator(regex: "(ab", errorMessage: "")
        }
        let output = String(decoding: exit?.standardErrorContent ?? [], as: UTF8.self)
        #expect(output.contains("\"(ab\""))
    }

    @Test func validatorsCombine() {
        #expect(["a", "1", "123"].map { message(digits.and(LongEnough()), $0) } == ["Digits", "Too short", nil])
        #expect(["a", "1", "abc"].map { message(digits.or(LongEnough()), $0) } == ["Digits", nil, nil])
        #expect(message(digits.or(LongEnough(), errorMessage: "Neither"), "a") == "Neither")
        #expect(["a", "1"].map { message(digits.not(errorMessage: "No digits"), $0) } == [nil, "No digits"])
        #expect(
            [nil, "", " ", "1", "a"].map { message(digits.onlyWhenFilledIn, $0) } == [nil, nil, nil, nil, "Digits"])
        let pair = ClosureValidator<[Int]>(errorMessage: "Two") { $0.count == 2 }.onlyWhenFilledIn
        #expect([[], [1], [1, 2]].map { message(pair, $0) } == [nil, "Two", nil])
    }

    @Test func addressesAsPeopleTypeThem() {
        for address in [
            "a@example.com", "Ada.L@EXAMPLE.Co.UK", "a+tag@example.com", "o'brien@example.ie", "o’brien@example.ie",
            "  a@example.com\r\n", "\u{FEFF}a@example.com\u{A0}", "用户@例子.广告", "почта@пример.рф", "अजय@डाटा.भारत",
            "jose\u{301}@bücher.example", "1@2.example", "a@xn--e1afmkfd.xn--p1ai", "a_b-c@a-b.example",
        ] {
            #expect(EmailValidator().isValid(value: address), "\(address)")
        }
    }

    @Test func malformedAddresses() {
        for address in [
            "", " ", "a", "a@", "@example.com", "a@example", "a@example.", "a@example.c", "a@.com", "a@example..com",
            "a@@example.com", "a@b@example.com", "a b@example.com", "a@exa mple.com", ".a@example.com",
            "a.@example.com", "a..b@example.com", "a@-example.com", "a@example-.com", "a@example,com", "a@10.0.0.12",
            "<a@example.com>", "a@example.com, b@example.com", "a@example.com\nb", "mailto:a@example.com",
            "a\0@example.com", String(repeating: "a", count: 65) + "@example.com",
            "a@" + String(repeating: "a", count: 64) + ".com",
        ] {
            #expect(!EmailValidator().isValid(value: address), "\(address)")
        }
    }

    @Test func urls() {
        for url in [
            "https://example.com", " HTTP://Example.COM/a?b=c@d#e ", "http://localhost:8080", "http://127.0.0.1/",
            "http://[::1]:80/a", "http://[::1]", "https://пример.рф/путь", "https://u:p@example.com",
            "http://a.example./", "http://a.com:/", "http://a.com:", "http://[::1]:?a",
        ] {
            #expect(URLValidator().isValid(value: url), "\(url)")
        }
        for url in [
            "", "example.com", "https://", "https:/example.com", "https:///a", "https://a b.com", "https://a.com/a b",
            "ftp://example.com", "javascript:alert(1)", "http://a..com", "http://a.com:65536", "http://a.com:+1",
            "http://:/", "http://300.1.1.1", "http://[::g]", "http://[", "http://a.com\\@b.com", "http://a@b@c.com",
        ] {
            #expect(!URLValidator().isValid(value: url), "\(url)")
        }
        #expect(URLValidator(schemes: ["FTP"]).isValid(value: "ftp://example.com"))
    }

    @Test(arguments: [
        "👩\u{200D}💻", "❤\u{FE0F}", "🏳\u{FE0F}\u{200D}🌈", "👩🏽\u{200D}🚀", "1\u{FE0F}\u{20E3}",
        "🏴\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
    ])
    func anEmojiAfterTheHostIsKeptWhole(emoji: String) {
        for url in ["https://a.com/\(emoji)/b", "https://a.com?q=\(emoji)", "https://a.com/علی\u{200C}رضا#\(emoji)"] {
            #expect(URLValidator().address(in: " \(url) ").map { Array($0.utf8) } == Array(url.utf8))
        }
        for url in ["https://a\(emoji)b.com", "https://a.com/\(emoji)\u{200D}b", "https://a.com/\(emoji)\u{E0041}b"] {
            #expect(!URLValidator().isValid(value: url))
        }
    }

    @Test func hostsAreJudgedAsBrowsersJudgeThem() {
        for host in [
            "build_7.example.com", "_dmarc.example.com", "-a-.example.com", "a~b!.example", "i❤.ws", "ex%61mple.com",
            "ｅｘａｍｐｌｅ。ｃｏｍ", "127.1", "0x7F.0.0.1", "2130706433", "10.0.0.1.", "1.example", "example.0xg",
        ] {
            #expect(URLValidator().isValid(value: "https://\(host)/a"), "\(host)")
        }
        for host in [
            "a^b.com", "a|b.com", "a%b.com", "a%2Fb.com", "a%20b.com", "a%00.com", "a／b.com", "example.1",
            "example.0x1",
            "1.2.3.4.5", "1.2.3.09", "4294967296", "\u{301}a.com", "a\u{E000}.com", "a%E2%80%8Bb.com", ".",
        ] {
            #expect(!URLValidator().isValid(value: "https://\(host)/a"), "\(host)")
        }
    }

    @Test(arguments: [
        "\u{3164}", "\u{115F}", "\u{FFA0}", "\u{202C}", "\u{200B}", "\u{AD}", "\u{34F}", "\u{FE0F}", "\u{2800}",
        "\u{E0041}", "\u{200C}", "\u{200D}",
    ])
    func anInvisibleCharacterIsRefusedInsideAndTrimmedAround(hidden: String) {
        for text in ["a\(hidden)b@example.com", "ab@exa\(hidden)mple.com"] {
            #expect(!EmailValidator().isValid(value: text))
        }
        for text in ["https://exa\(hidden)mple.com", "https://example.com/a\(hidden)b"] {
            #expect(!URLValidator().isValid(value: text))
        }
        #expect(EmailValidator().address(in: "\(hidden) ab@example.com\(hidden)") == "ab@example.com")
        #expect(URLValidator().address(in: "\(hidden)https://example.com\(hidden)\n") == "https://example.com")
    }

    @Test(arguments: ["علی\u{200C}رضا", "क्\u{200D}ष", "ශ්\u{200D}රී"]) func aScriptKeepsItsJoiners(word: String) {
        #expect(EmailValidator().address(in: "\(word)@\(word).example") == "\(word)@\(word).example")
        #expect(URLValidator().isValid(value: "https://\(word).example/\(word)"))
    }

    /// The form with an optional space inside the repeat would never finish.
    @Test func theSafePatternForWordsRefusesANearMatch() {
        let words = RegexValidator(regex: "[a-z]+( [a-z]+)* ?", errorMessage: "")
        #expect(words.isValid(value: "two words "))
        #expect(!words.isValid(value: String(repeating: "abcdefghijklmnopqrst ", count: 100) + "!"))
    }

    /// Anything worse than linear would run for hours.
    @Test(arguments: ["a", "a.", "@", " ", "🇳🇴", "\u{301}", "👩\u{200D}", "क्"])
    func aMegabyteIsRefused(unit: String) {
        let filler = String(repeating: unit, count: 1_000_000 / unit.utf8.count)
        #expect(!EmailValidator().isValid(value: filler + "@"))
        #expect(!URLValidator().isValid(value: "http://" + filler + "<"))
        #expect(!LengthValidator(...2, errorMessage: "").isValid(value: filler + " ab"))
        #expect(NotEmptyValidator(errorMessage: "").isValid(value: filler) == (unit != " "))
    }
}
