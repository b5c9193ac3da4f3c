import Foundation
import Testing

@testable import Stream

/// A server's frame, written without the library's encoder.
func frameBytes(_ first: UInt8, _ payload: some Collection<UInt8> = []) -> [UInt8] {
    let count = payload.count
    let digits = (0..<(count < 126 ? 0 : count < 65_536 ? 2 : 8)).reversed().map { UInt8(count >> (8 * $0) & 255) }
    return [first, digits.isEmpty ? UInt8(count) : digits.count == 2 ? 126 : 127] + digits + payload
}

struct FrameDecoderTests {
    private struct Reading: Equatable {
        var items: [FrameDecoder.Item] = []
        var fault: FrameDecoder.Fault?
    }

    private func read(_ chunks: [ArraySlice<UInt8>], limit: Int = .max) -> Reading {
        var decoder = FrameDecoder(maximumSize: limit)
        var reading = Reading()
        do {
            for chunk in chunks {
                decoder.append(chunk)
                while let item = try decoder.next() { reading.items.append(item) }
            }
        } catch {
            reading.fault = error
        }
        return reading
    }

    /// Valid frames, with what they mean and where each item ends.
    private func conversation(_ random: inout SeededGenerator) -> (
        bytes: [UInt8], items: [(FrameDecoder.Item, end: Int)]
    ) {
        func roll(_ range: ClosedRange<Int>) -> Int { .random(in: range, using: &random) }
        func noise(_ count: Int) -> [UInt8] { (0..<count).map { _ in UInt8(roll(0...255)) } }
        var (bytes, items) = ([UInt8](), [(FrameDecoder.Item, end: Int)]())
        for _ in 0..<roll(1...4) {
            let text = (0..<roll(0...9)).map { _ in ["a", "é", "€", "😀", "\u{FEFF}", "\0"][roll(0...5)] }.joined()
            let isText = roll(0...2) > 0
            let payload = isText ? Array(text.utf8) : noise([0, 3, 125, 126, 130][roll(0...4)])
            let cuts = [0] + (0..<roll(0...3)).map { _ in roll(0...payload.count) }.sorted() + [payload.count]
            for index in 1..<cuts.count {
                if roll(0...2) == 0 {
                    let (isPing, note) = (roll(0...1) == 0, noise(roll(0...4)))
                    bytes += frameBytes(isPing ? 0x89 : 0x8A, note)
                    if isPing { items.append((.ping(note), bytes.count)) }
                }
                let opcode: UInt8 = index > 1 ? 0 : isText ? 1 : 2
                bytes += frameBytes(
                    index == cuts.count - 1 ? 0x80 | opcode : opcode, payload[cuts[index - 1]..<cuts[index]])
            }
            items.append((.message(isText ? .text(text) : .data(Data(payload))), bytes.count))
        }
        bytes += frameBytes(0x88, [0x0F, 0xA0] + "é".utf8)
        return (bytes, items + [(.close(code: 4000, reason: "é"), bytes.count)])
    }

    @Test(arguments: 0..<4 as Range<UInt64>)
    func aCutAtAnyByteChangesNothing(seed: UInt64) {
        var random = SeededGenerator(seed: seed)
        for _ in 0..<15 {
            let (bytes, items) = conversation(&random)
            for cut in 0...bytes.count {
                #expect(read([bytes[..<cut], bytes[cut...]]) == Reading(items: items.map(\.0)), "\(bytes) at \(cut)")
                #expect(read([bytes[..<cut]]) == Reading(items: items.filter { $0.end <= cut }.map(\.0)))
            }
        }
    }

    @Test(arguments: 0..<4 as Range<UInt64>)
    func aMutationSparesWhatCameBeforeItAndReadsTheSameInAnyChunks(seed: UInt64) {
        var random = SeededGenerator(seed: seed)
        var faults = 0
        for round in 0..<500 {
            var (bytes, items) = conversation(&random)
            let place = Int.random(in: bytes.indices, using: &random)
            let noise = (0..<round % 3).map { _ in
                [0x7E, 0x7F, 0xFF, .random(in: 0...255, using: &random)][round % 4] as UInt8
            }
            bytes.replaceSubrange(place...place, with: noise)
            let limit = round.isMultiple(of: 5) ? 130 : Int.max
            let whole = read([bytes[...]], limit: limit)
            #expect(whole.items.starts(with: items.filter { $0.end <= place }.map(\.0)), "\(bytes)")
            #expect(read(bytes.map { [$0] }, limit: limit) == whole, "\(bytes)")
            if whole.fault != nil { faults += 1 }
        }
        #expect(faults > 100)
    }

    @Test(
        arguments: [
            ([0xC1, 0], "reserved bit"), ([0x83, 0], "opcode 3"), ([0x8B, 0], "opcode 11"), ([0x81, 0x80], "masked"),
            ([0x09, 0], "control"), ([0x89, 126], "control"), ([0x80, 0], "continues no"), ([1, 0, 0x81, 0], "inside"),
            ([0x82, 126, 0, 125], "shortest"), ([0x82, 127, 0, 0, 0, 0, 0, 0, 255, 255], "shortest"),
            ([0x88, 1, 3], "half"),
            ([0x88, 2, 3, 237], "code 1005"), ([0x88, 2, 0, 0], "code 0"), ([0x88, 2, 19, 136], "code 5000"),
            ([0x81, 2, 0xC0, 0x80], "invalidText"), ([0x81, 3, 0xED, 0xA0, 0x80], "invalidText"),
            ([1, 1, 0xC3, 0x80, 0], "invalidText"), ([1, 1, 0xC3, 0, 1, 0x41], "invalidText"),
            ([0x88, 3, 3, 232, 0xFF], "invalidText"), ([0x82, 11], "tooLarge"), ([2, 2, 0, 0, 0x80, 9], "tooLarge"),
            ([0x82, 127, 255, 255, 255, 255, 255, 255, 255, 255], "tooLarge"),
        ] as [([UInt8], String)])
    func aFaultIsNamedAsSoonAsItShows(bytes: [UInt8], cause: String) throws {
        #expect("\(try #require(read([bytes[...]], limit: 10).fault))".contains(cause))
    }

    @Test(arguments: [0, 125, 126, 65_535, 65_536])
    func eachFormOfLengthIsWrittenAndReadUpToTheLimit(count: Int) {
        let payload = [UInt8](repeating: 7, count: count)
        let bytes = WebSocketFrame(.binary, payload: payload).encoded()
        #expect(bytes == frameBytes(0x82, payload))
        #expect(read([bytes[...]], limit: count) == Reading(items: [.message(.data(Data(payload)))]))
    }

    @Test func aMaskIsAppliedInTurn() {
        let bytes = WebSocketFrame(.binary, payload: [0, 0, 0, 0, 255]).encoded(mask: 0x0102_0304)
        #expect(bytes == [0x82, 0x85, 1, 2, 3, 4, 1, 2, 3, 4, 254])
    }

    // Going over the message again for each fragment would take hours.
    @Test func manyFragmentsAreReadInLinearTime() {
        let middle = [[UInt8]](repeating: frameBytes(0, "éabcdefgh".utf8), count: 100_000).map { $0[...] }
        let expected = WebSocketMessage.text(String(repeating: "éabcdefgh", count: 100_000))
        #expect(read([[1, 0]] + middle + [[0x80, 0]]).items == [.message(expected)])
    }
}
