import Foundation
import Testing

@testable import StreamStore

/// The quick decoder may give up, but must never disagree with `JSONDecoder`.
@Suite struct ReadBackDecoderTests {
    private struct Sample: Codable, Equatable {
        enum Shape: Codable, Equatable {
            case point
            case line(Double, label: String?)
        }

        var id = UUID()
        var text: String
        var numbers: [Int64?]
        var small: UInt8
        var date: Date
        var isOn: Bool
        var bytes: Data
        var shapes: [Shape]
        var table: [String: Float]
        var children: [Sample]

        init(depth: Int, using random: inout SeededGenerator) {
            let alphabet = Array("a\"\\/,:{}[]n \n\0é\u{FEFF}👩")
            text = String(
                (0..<Int.random(in: 0...6, using: &random)).map { _ in alphabet.randomElement(using: &random)! })
            numbers = [Int64(truncatingIfNeeded: random.next()), nil, .min].filter { _ in Bool.random(using: &random) }
            small = UInt8.random(in: 0...255, using: &random)
            date = Date(timeIntervalSinceReferenceDate: Double.random(in: -1e10...1e10, using: &random))
            isOn = Bool.random(using: &random)
            bytes = Data(text.utf8)
            shapes = [.point, .line(0, label: nil), .line(1e-300, label: text)].shuffled(using: &random)
            table = isOn ? [:] : ["a:b": 0.1, "é": -3]
            children = depth == 0 ? [] : (0..<2).map { _ in Sample(depth: depth - 1, using: &random) }
        }
    }

    private func quick<Value: Decodable>(_ type: Value.Type, _ json: String) -> Value? {
        let index = CompactJSON()
        index.load(Data(json.utf8))
        let value = try? ReadBackDecoder(json: index, token: 0).decode(type)
        return index.hasGivenUp ? nil : value
    }

    @Test func ordinaryValuesNeedNoSecondOpinion() throws {
        var random = SeededGenerator(state: 7)
        var index = CompactJSON()
        for _ in 0..<100 {
            let sample = Sample(depth: 2, using: &random)
            let body = try JSONEncoder().encode(sample)
            #expect(ReadBackDecoder.confirms(body, is: sample, using: &index))
            #expect(!ReadBackDecoder.confirms(body, is: sample.children[0], using: &index))
        }
    }

    @Test func anyJSONAsAnyTypeGivesFoundationsValueOrNone() {
        struct Lenient: Decodable, Equatable {
            var number: Int?
            init(from decoder: any Decoder) { number = try? Int(from: decoder) }
        }
        struct NamedByKey: Decodable, Equatable {
            var name: String?
            init(from decoder: any Decoder) { name = decoder.codingPath.last?.stringValue }
        }
        struct Picky: Decodable, Equatable {
            init(from decoder: any Decoder) throws { throw Boom() }
        }
        struct Retrying: Decodable, Equatable {
            var number: Int
            init(from decoder: any Decoder) throws {
                var container = try decoder.unkeyedContainer()
                _ = try? container.decode(Picky.self)
                number = try container.decode(Int.self)
            }
        }
        let texts = [
            "null", "true", "0", "-0", "1.5", "1e+20", "1e-400", "1e400", "NaN", "9223372036854775808", #""1""#, #""""#,
            #""a\nb""#, "[]", "[1,2]", "[NaN]", "[null,[1]]", "{}", #"{"a":1}"#, #"{"a\"":1}"#, #"{"relative":"b"}"#,
        ]
        func check<Value: Decodable & Equatable>(_ type: Value.Type) {
            for text in texts {
                guard let value = quick(type, text) else { continue }
                #expect(value == (try? JSONDecoder().decode(type, from: Data(text.utf8))), "\(text) as \(type)")
            }
        }
        let types: [any (Decodable & Equatable).Type] = [
            Int.self, Int64.self, UInt8.self, Double.self, Float.self, Bool.self, String.self, Date.self, Data.self,
            URL.self, Decimal.self, Int?.self, [Int].self, [Int?].self, [String: Int].self, Lenient.self,
            [String: NamedByKey].self, Retrying.self,
        ]
        for type in types { check(type) }
    }
}
