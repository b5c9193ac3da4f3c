import Foundation
import Testing

@testable import Stream

/// Everything that a reader makes of some chunks, as text that can be compared.
private func read<Reader: BodyReader>(_ chunks: [[UInt8]], with fresh: Reader) -> [String] {
    var reader = fresh
    var results: [String] = []
    do {
        for index in 0...chunks.count {
            if index < chunks.count { reader.append(Data(chunks[index])) }
            while let item = try reader.next(isComplete: index == chunks.count) {
                switch item {
                case .message(let event as ServerSentEvent):
                    results.append("\(event.type)|\(event.id ?? "")|\(event.data)")
                case .message(let note as Note): results.append("\(note.id)")
                case .undecodable(let error): results.append("bad \(error.bodyExcerpt ?? "")")
                case .position(let position): results.append("at \(position)")
                case .reconnectionTime(let seconds): results.append("wait \(seconds)")
                case .message, .blank, .end: results.append("other")
                }
            }
        }
    } catch {
        results.append("\(error.kind)")
    }
    return results
}

private func eventReader(limit: Int = .max, type: String = "text/event-stream") -> EventStreamReader {
    let response = FeedResponse(statusCode: 200, headers: ["Content-Type": type])
    return EventStreamReader(response: response, lastEventID: nil, maximumSize: limit)
}

private func linesReader(limit: Int = .max) -> JSONLinesReader<Note> {
    JSONLinesReader(options: FeedOptions(maximumMessageSize: limit))
}

struct ParserTests {
    @Test(arguments: [
        ("data: a\ndata:b\ndata:  c\n\n", ["message||a\nb\n c"]),
        ("data\n\ndata\ndata\n\ndata:", ["message||", "message||\n", "transport"]),
        ("event: add\ndata: 1\n\ndata: 2\n\n", ["add||1", "message||2"]),
        ("event: lost\n\ndata: 1\n\n", ["message||1"]),
        ("id: 1\ndata: a\n\nid: x\0\ndata: b\n\nid\ndata: c\n\n", ["message|1|a", "message|1|b", "message||c"]),
        (": note\nData: no\ndata : no\nother\ndata: a: b\n\n", ["message||a: b"]),
        ("\u{FEFF}data: a\n\n\u{FEFF}data: b\n\n", ["message||a"]),
        ("retry: 1500\nretry: -1\nid: 9\n\n", ["wait 1.5", "at 9"]),
        ("data: é\u{2028}😀\n\ndata: unfinished\n", ["message||é\u{2028}😀", "transport"]),
    ])
    func eventsFollowTheStandard(text: String, expected: [String]) {
        for ending in ["\n", "\r\n", "\r"] {
            let bytes = text.utf8.flatMap { $0 == 10 ? Array(ending.utf8) : [$0] }
            #expect(read([bytes], with: eventReader()) == expected)
            #expect(read(bytes.map { [$0] }, with: eventReader()) == expected)
        }
    }

    @Test func theSizeLimitIsExactAndIgnoresFraming() {
        let line = Array("\u{FEFF}\(json(1))\r\n".utf8).map { [$0] }
        #expect(read(line, with: linesReader(limit: 8)) == ["1"])
        #expect(read(line, with: linesReader(limit: 7)) == ["messageTooLarge"])
        let event = [Array("data: 1234\r\ndata: 678\r\n\r\n".utf8)]
        #expect(read(event, with: eventReader(limit: 8)) == ["message||1234\n678"])
        #expect(read(event, with: eventReader(limit: 7)) == ["messageTooLarge"])
    }

    @Test(arguments: 0..<4 as Range<UInt64>)
    func mutatedBytesReadTheSameInAnyChunks(seed: UInt64) {
        var random = SeededGenerator(seed: seed)
        func check(_ sample: String, _ reader: some BodyReader) {
            var bytes = Array(sample.utf8)
            for _ in 0..<Int.random(in: 0...6, using: &random) {
                let start = Int.random(in: 0..<bytes.count, using: &random)
                let end = min(start + .random(in: 0...2, using: &random), bytes.count)
                let choices = [UInt8.random(in: 0...255, using: &random)] + "\r\n: \0\"{\u{FEFF}".utf8
                bytes.replaceSubrange(start..<end, with: [choices.randomElement(using: &random)!])
            }
            var rest = bytes[...]
            var chunks: [[UInt8]] = []
            while !rest.isEmpty {
                chunks.append(Array(rest.prefix(.random(in: 0...9, using: &random))))
                rest = rest.dropFirst(chunks.last!.count)
            }
            #expect(read(chunks, with: reader) == read([bytes], with: reader), "\(bytes)")
        }
        for round in 0..<250 {
            let limit = round.isMultiple(of: 2) ? .max : Int.random(in: 1...20, using: &random)
            let type = round.isMultiple(of: 3) ? "text/plain" : "text/event-stream"
            check(
                "\u{FEFF}: hi\r\nretry: 10\nid: 1\revent: é\ndata: a\r\ndata: 😀\n\nid: 2\r\n\r\ndata\n\n",
                eventReader(limit: limit, type: type))
            check("\u{FEFF}\(json(1))\r\n\n\(jsonLines(2...4)) \n{\"id\":5,\"é\":\"\\\"\"}", linesReader(limit: limit))
        }
    }

    // Each of these takes about a second. Going over the input again for each chunk or line would take hours.
    @Test func aLongLineInTinyChunksIsReadInLinearTime() {
        let filler = [[UInt8]](repeating: Array("        ".utf8), count: 200_000)
        #expect(read(filler + [Array(json(1).utf8)], with: linesReader()) == ["1"])
        #expect(read([[58]] + filler + [Array("\ndata: a\n\n".utf8)], with: eventReader()) == ["message||a"])
    }

    @Test func manyLinesInOneChunkAreReadInLinearTime() {
        let event = Array(String(repeating: "data: 0123456789\n", count: 100_000).utf8) + [10]
        #expect(read([event], with: eventReader()).map(\.utf8.count) == [9 + 11 * 100_000 - 1])
        let blankLines = Array(String(repeating: "          \n", count: 100_000).utf8)
        #expect(read([blankLines + json(1).utf8], with: linesReader()) == ["1"])
    }
}
