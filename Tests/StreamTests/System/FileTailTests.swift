import Foundation
import Stream
import StreamTesting
import Testing

@Suite struct FileTailTests {
    typealias Lines = Recorder<FileTailPublisher.Line, FileTailPublisher.Failure>

    let log = LogFile()
    let time = VirtualScheduler()

    func follow(
        _ path: String? = nil, from position: FileTailPublisher.Position? = nil, limit: Int = 1 << 20,
        demand: Subscribers.Demand = .unlimited
    ) -> Lines {
        defer { time.advance() }
        return FileTailPublisher(
            path: path ?? log.path, resumeFrom: position, maximumLineLength: limit, scheduler: time
        ).record(demand: demand)
    }

    /// The lines after a second, with a star on each that reports a restart.
    func texts(_ lines: Lines) -> [String] {
        time.advance(by: 1)
        return lines.values.map { $0.text + ($0.restart == nil ? "" : "*") }
    }

    func lastPosition() throws -> FileTailPublisher.Position {
        let lines = follow()
        lines.cancel()
        let saved = try JSONEncoder().encode(try #require(lines.values.last).position)
        return try JSONDecoder().decode(FileTailPublisher.Position.self, from: saved)
    }

    @Test func itWaitsForTheFileAndForTheEndOfALine() {
        let lines = follow()
        #expect(texts(lines).isEmpty)
        log.append("one\ntw")
        #expect(texts(lines) == ["one"])
        log.append("o\r")
        #expect(texts(lines) == ["one"])
        log.append("\n")
        #expect(texts(lines) == ["one", "two"] && lines.completion == nil)
    }

    @Test(arguments: ["a\n\né\n", "a\r\n\r\né\r\n", "\u{FEFF}a\n\né\n"])
    func ordinaryVariationsGiveTheSameLinesAndPositions(text: String) {
        let lines = follow()
        for byte in text.utf8 {
            log.append([byte])
            time.advance(by: 1)
        }
        #expect(texts(lines) == ["a", "", "é"])
        for (index, line) in lines.values.enumerated() {
            #expect(texts(follow(from: line.position)) == Array(["a", "", "é"][(index + 1)...]))
        }
    }

    @Test func invalidTextIsReplacedAndAMarkInsideTheFileIsKept() throws {
        log.append([0x61, 0xFF, 0x0A])
        let position = try lastPosition()
        log.append("\u{FEFF}b\n")
        #expect(texts(follow()) == ["a\u{FFFD}", "\u{FEFF}b"] && texts(follow(from: position)) == ["\u{FEFF}b"])
    }

    @Test func aRenamedFileIsReadUntilItsWriterMovesOn() {
        log.append("a\n")
        let lines = follow()
        log.rotate()
        log.append("")
        #expect(texts(lines) == ["a"])
        log.append("b\nhalf", suffix: ".1")
        #expect(texts(lines) == ["a", "b"])
        log.append("\u{FEFF}c\n")
        #expect(texts(lines) == ["a", "b", "half", "c"])
    }

    @Test func aDeletedFileIsReadToItsEnd() {
        log.append("a\n")
        let lines = follow()
        log.append("b\n")
        unlink(log.path)
        log.append("c\n")
        #expect(texts(lines) == ["a", "b", "c"])
    }

    @Test func filesThatWereRotatedPastASlowReaderAreReadInOrder() {
        log.append("older\n")
        log.rotate()
        log.append("a\n")
        let lines = follow(demand: .max(1))
        for name in "bcdefghijklm" {
            log.rotate()
            log.append("\(name)\n")
        }
        for suffix in [".3.gz", ".position", "2"] { log.append("not a rotation\n", suffix: suffix) }
        lines.request(.unlimited)
        #expect(texts(lines).joined() == "abcdefghijklm")
    }

    @Test(arguments: ["c\n", "c\nlonger than before\n"]) func aTruncatedFileStartsOverAndSaysSo(text: String) {
        log.append("a\nb\nhalf")
        let lines = follow()
        truncate(log.path, 0)
        log.append(text)
        #expect(texts(lines).prefix(4) == ["a", "b", "half", "c*"] && lines.values[3].restart == .truncation)
        #expect(lines.values.count { $0.restart != nil } == 1)
    }

    @Test func aPositionFindsItsFileUnderANewName() throws {
        log.append("a\n")
        let position = try lastPosition()
        log.append("b\n")
        for name in ["c", "d"] {
            log.rotate()
            log.append("\(name)\n")
        }
        #expect(texts(follow(from: position)) == ["b", "c", "d"])
    }

    @Test(arguments: ["a\n", "a\nx\nc\n", "x\nb\nc\n", "a\nbb\nc\n"])
    func aPositionThatNoLongerMatchesStartsOverAndSaysSo(text: String) throws {
        log.append("a\nb\n")
        let position = try lastPosition()
        truncate(log.path, 0)
        log.append(text)
        let lines = follow(from: position)
        #expect(lines.values.map { $0.text + "\n" }.joined() == text && lines.values.first?.restart == .stalePosition)
    }

    @Test func aPositionInAnotherFileWithTheSameLinesStartsOver() throws {
        log.append("a\n")
        let position = try lastPosition()
        let other = LogFile("a\na\n")
        #expect(texts(follow(other.path, from: position)) == ["a*", "a"])
    }

    @Test(arguments: zip([2, -1, Int64.max], [["c"], ["a*", "b", "c"], ["a*", "b", "c"]]))
    func theStoredFormOfAPositionKeepsOpening(start: Int64, expected: [String]) throws {
        log.append("a\nb\nc\n")
        let inode = try #require(FileManager.default.attributesOfItem(atPath: log.path)[.systemFileNumber])
        let stored = #"{"inode":\#(inode),"firstLine":3826002220,"start":\#(start),"end":4,"line":3876335077}"#
        let position = try JSONDecoder().decode(FileTailPublisher.Position.self, from: Data(stored.utf8))
        #expect(texts(follow(from: position)) == expected)
    }

    @Test func nothingRunsWithoutDemandOrAfterACancel() {
        log.append("a\nb\n")
        let lines = follow(demand: .none)
        #expect(time.pendingCount == 0)
        lines.request(.max(1))
        #expect(texts(lines) == ["a"] && time.pendingCount == 0)
        lines.request(.max(5))
        #expect(texts(lines) == ["a", "b"] && time.pendingCount == 1)
        lines.cancel()
        let open = (0..<1024).compactMap {
            try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/fd/\($0)")
        }
        #expect(time.pendingCount == 0 && !open.contains(log.path))
    }

    @Test func badInputIsNamed() {
        log.append("abc\nabcd\n")
        let long = follow(limit: 3)
        #expect(texts(long) == ["abc"] && long.error == .lineTooLong(path: log.path, offset: 4, limit: 3))
        #expect(follow(log.folder).error == .notAFile(path: log.folder))
        mkfifo(log.path + ".pipe", 0o600)
        #expect(follow(log.path + ".pipe").error == .notAFile(path: log.path + ".pipe"))
        #expect(follow(log.path + "/x").error?.description == "\"\(log.path)/x\" could not be read: Not a directory.")
        #expect(follow("").error == .unreadable(path: "", code: EINVAL))
        #expect(follow(log.path + "\0x").error == .unreadable(path: log.path + "\0x", code: EINVAL))
    }

    @Test(arguments: 0..<20 as Range<UInt64>) func everyLineArrivesThroughRotationsPausesAndRestarts(seed: UInt64) {
        var random = SeededGenerator(state: seed)
        log.append("0\n")
        var (written, received, lines) = (1, [FileTailPublisher.Line](), follow(demand: .max(1)))
        for _ in 0..<60 {
            switch Int.random(in: 0..<10, using: &random) {
            case 0..<4:
                let count = Int.random(in: 1...20, using: &random)
                log.append((written..<written + count).map { "\($0)\n" }.joined())
                written += count
                // As if the writes were seconds apart, whatever the file system's clock says.
                var times = [timeval](repeating: timeval(tv_sec: 4_000_000_000 + written, tv_usec: 0), count: 2)
                utimes(log.path, &times)
            case 4:
                log.rotate()
                log.append("")
            case 5:
                lines.cancel()
                received += lines.values
                lines = follow(from: received.last?.position, demand: .none)
            default:
                lines.request(.max(Int.random(in: 1...15, using: &random)))
                time.advance(by: 0.1)
            }
        }
        lines.request(.unlimited)
        time.advance(by: 1)
        #expect((received + lines.values).map(\.text) == (0..<written).map(String.init))
    }
}
