import Foundation
import Testing

@testable import StreamStore

/// A save keeps the properties that its type does not know.
@Suite struct StoreUnknownPropertyTests {
    struct Card: Entity {
        struct Line: Codable, Hashable {
            var text: String
        }

        struct Item: Codable, Hashable {
            var id: Int
            var count: Int
        }

        var id = 1
        var note: String?
        var line: Line?
        var lines: [Line]?
        var items: [Item]?
        var set: Set<Line>?
        var counts: [String: Int]?
    }

    let folder = Folder()

    private func open<Root: Entity>(_ entity: Root, storedAs body: String) async throws -> Store {
        let store = try folder.open(Root.self)
        try await store.save(entity)
        try rawConnection(folder.file).run("UPDATE entity_1 SET body = ?", [.text(body)])
        return store
    }

    private func storedBody() throws -> String {
        let body = try #require(rawConnection(folder.file).rows("SELECT body FROM entity_1") { $0.data(0) }.first)
        return String(decoding: try #require(JSONTree(body)).text(sortsKeys: true), as: UTF8.self)
    }

    private func edit(_ body: String, _ change: @escaping @Sendable (inout Card) -> Void) async throws -> String {
        try await open(Card(), storedAs: body).write { transaction in
            var card = try #require(try transaction.fetch(Card.self, id: 1))
            change(&card)
            try transaction.save(card)
        }
        return try storedBody()
    }

    @Test func anOlderProgramKeepsANewerOnesProperty() async throws {
        struct Recipe: Entity {
            var id: Int
            var name: String
            var rating: Int?
        }
        try await folder.open(Recipe.self).save(Recipe(id: 1, name: "Old", rating: 5))
        try await folder.open(StreamStoreTests.Recipe.self).save(dal)
        #expect(try folder.open(Recipe.self).all(Recipe.self) == [Recipe(id: 1, name: "Dal", rating: 5)])
    }

    @Test func theyStayByteForByteAndNilStillClears() async throws {
        let unknown = #""old":[18446744073709551615,0.10000000000000001,"\"}:\\",{"a":null}]"#
        let body = try await edit(#"{"id":1,"note":"a","counts":{"a":1,"b":2},\#(unknown)}"#) {
            ($0.note, $0.counts) = (nil, ["b": 2])
        }
        #expect(body == #"{"counts":{"b":2},"id":1,\#(unknown)}"#)
    }

    @Test func nestedOnesStayWithTheirObject() async throws {
        let stored = #"{ "id": 1, "note": "a", "line": { "text": "a", "note": 1 } }"#
        #expect(try await edit(stored) { $0.line?.text = "b" } == #"{"id":1,"line":{"note":1,"text":"b"},"note":"a"}"#)
        #expect(try await edit(stored) { $0.line = nil } == #"{"id":1,"note":"a"}"#)
    }

    @Test func thoseInArraysFollowTheirElement() async throws {
        let items = #"{"id":1,"items":[{"count":1,"id":1,"x":"one"},{"count":2,"id":2,"x":"two"}]}"#
        #expect(
            try await edit(items) { $0.items = [Card.Item(id: 2, count: 9), Card.Item(id: 3, count: 1)] }
                == #"{"id":1,"items":[{"count":9,"id":2,"x":"two"},{"count":1,"id":3}]}"#)
        let lines = #"{"id":1,"lines":[{"text":"a","x":1},{"text":"b","x":2}]}"#
        #expect(try await edit(lines) { $0.lines?.removeFirst() } == #"{"id":1,"lines":[{"text":"b","x":2}]}"#)
        #expect(try await edit(lines) { $0.lines?[1].text = "c" } == lines.replacing("b", with: "c"))
        let members = (0..<9).map { #"{"text":"\#($0)","x":\#($0)}"# }
        let body = try await edit(#"{"id":1,"set":[\#(members.joined(separator: ","))]}"#) { $0.note = "a" }
        #expect(members.allSatisfy(body.contains))
    }

    @Test func savingTheSameAgainIsNoWrite() async throws {
        let store = try await open(Card(), storedAs: #"{"old":1,"note":"a","id":1}"#)
        try await store.write(undoName: "Save") { try $0.save(Card(note: "a")) }
        #expect(try await !store.undo())
    }

    @Test func aRowThatDoesNotDecodeKeepsWhatCannotUndoTheSave() async throws {
        try await open(Card(), storedAs: #"{"id":1,"line":7,"note":"a","old":1}"#).save(Card())
        #expect(try storedBody() == #"{"id":1,"old":1}"#)
        try await open(Card(), storedAs: #"{"id":1,"old":"torn\"#).save(Card())
        #expect(try storedBody() == #"{"id":1}"#)
    }

    @Test func anEarlierNameThatTheTypeStillReadsDoesNotComeBack() async throws {
        struct Label: Entity {
            private enum Keys: CodingKey {
                case text, title
            }

            var id = 1
            var text: String?

            init() {}

            init(from decoder: any Decoder) throws {
                let keys = try decoder.container(keyedBy: Keys.self)
                text =
                    try keys.decodeIfPresent(String.self, forKey: .text)
                    ?? keys.decodeIfPresent(String.self, forKey: .title)
            }
        }
        try await open(Label(), storedAs: #"{"id":1,"title":"a","old":1}"#).save(Label())
        #expect(try storedBody() == #"{"id":1,"old":1}"#)
    }

    @Test func noDamageToAStoredBodyChangesWhatIsSaved() throws {
        let stored = Array(
            #"{"id":1,"note":"a\"","x":[1,{"y":null}],"lines":[{"text":"a","z":2}],"counts":{"a":1}}"#.utf8)
        let (coder, card) = (RowCoder(source: ""), Card(lines: [Card.Line(text: "b")]))
        var random = SeededGenerator(state: 1)
        for _ in 0..<1000 {
            var bytes = Array(stored.dropLast(max(0, Int.random(in: -120...40, using: &random))))
            for _ in 0..<Int.random(in: 0...2, using: &random) {
                bytes[Int.random(in: bytes.indices, using: &random)] =
                    Array(#"{}[]",:\ 1a"#.utf8).randomElement(using: &random) ?? 0
            }
            let merged = try coder.body(coder.body(of: card), keepingUnknownPropertiesOf: Data(bytes), as: Card.self)
            #expect(try coder.decode(Card.self, from: merged) == card)
        }
    }

    @Test func clearingManyRowsKeepsWhatSomeOfThemHaveBesides() async throws {
        let store = try folder.open(Card.self)
        try await store.write { for id in 1...9 { try $0.save(Card(id: id, note: "a")) } }
        try rawConnection(folder.file).run(#"UPDATE entity_1 SET body = '{"id":9,"note":"a","old":1}' WHERE id = 9"#)
        try await store.write { for id in 1...9 { try $0.save(Card(id: id)) } }
        let bodies = try rawConnection(folder.file).rows("SELECT body FROM entity_1 ORDER BY id") { $0.text(0) }
        #expect(bodies == (1...8).map { #"{"id":\#($0)}"# } + [#"{"id":9,"old":1}"#])
    }

    @Test func aKeyThatOneKindKnowsIsKeptForAKindThatDoesNot() throws {
        enum Block: Entity {
            case text(String?)
            case divider

            private enum Keys: CodingKey {
                case kind, label
            }

            var id: Int { 1 }

            init(from decoder: any Decoder) throws {
                let keys = try decoder.container(keyedBy: Keys.self)
                let isText = try keys.decode(String.self, forKey: .kind) == "text"
                self = isText ? .text(try keys.decodeIfPresent(String.self, forKey: .label)) : .divider
            }

            func encode(to encoder: any Encoder) throws {
                var keys = encoder.container(keyedBy: Keys.self)
                try keys.encode(self == .divider ? "divider" : "text", forKey: .kind)
                if case .text(let label) = self { try keys.encodeIfPresent(label, forKey: .label) }
            }
        }
        let coder = RowCoder(source: "")
        func keepsLabel(_ block: Block, kind: String) throws -> Bool {
            let stored = Data(#"{"kind":"\#(kind)","label":"a"}"#.utf8)
            let body = try coder.body(coder.body(of: block), keepingUnknownPropertiesOf: stored, as: Block.self)
            return try coder.propertyNames(ofObject: body).contains("label")
        }
        for _ in 0..<3 { #expect(try !keepsLabel(.text(nil), kind: "text")) }
        #expect(try keepsLabel(.divider, kind: "divider"))
    }

    @Test func aConversionDropsThem() async throws {
        try await open(Card(), storedAs: #"{"id":1,"old":1}"#).write { try $0.convert(Card.self) { $0 } }
        #expect(try storedBody() == #"{"id":1}"#)
    }
}
