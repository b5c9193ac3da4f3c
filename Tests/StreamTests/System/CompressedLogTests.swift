import Foundation
import Stream
import StreamTesting
import Testing

/// Rotated files in `.gz` archives.
@Suite struct CompressedLogTests: FollowsALog {
    let log = LogFile()
    let time = VirtualScheduler()

    /// Rotates and compresses, and starts the next file. With `keepsTime` off, the archive is newer than its file.
    func turn(to text: String, at second: Int, keepsTime: Bool = true) {
        log.rotate()
        log.compress(".1")
        if !keepsTime { log.setTime(second - 1, suffix: ".1.gz") }
        log.append(text)
        log.setTime(second)
    }

    @Test(arguments: [false, true], [false, true]) func historyIsLeftAloneEvenIfItSaysTheSame(
        stopping: Bool, keepsTime: Bool
    )
        throws
    {
        log.append("same\nhistory\n")
        log.setTime(0)
        turn(to: "same\n", at: 10, keepsTime: keepsTime)
        let all = try texts(stopping: stopping) {
            for (round, text) in ["same\n", "", "same\nmore\n", "last\n"].enumerated() {
                turn(to: text, at: 20 + 10 * round, keepsTime: keepsTime)
            }
        }
        #expect(all == ["same", "same", "same", "more", "last"])
    }

    @Test(arguments: [false, true]) func whatComesAndIsCompressedBeforeTheFirstLookIsRead(keepsTime: Bool) {
        log.append("history\n", suffix: ".1")
        log.setTime(0, suffix: ".1")
        log.append("")
        let lines = follow(demand: .none)
        log.compress(".1")
        if !keepsTime { log.setTime(5, suffix: ".1.gz") }
        log.append("a\n")
        log.setTime(10)
        turn(to: "b\n", at: 20)
        lines.request(.unlimited)
        #expect(texts(lines, after: 10) == ["a", "b"])
    }

    @Test func everyPositionInALongArchiveResumes() throws {
        let many = (0..<9000).map { "line \($0) " + String(repeating: "x", count: 70) }
        log.append("a\n")
        log.setTime(0)
        let position = try lastPosition()
        // A file that is made within the same tick, with the old one's inode, would pass for it after a truncation.
        let original = open(log.path, O_RDONLY)
        turn(to: many.joined(separator: "\n"), at: 10)
        turn(to: "z\n", at: 20)
        close(original)
        let lines = follow(from: position)
        try #require(texts(lines) == many + ["z"] && log.openFiles == [log.path])
        for index in [0, 5000, 8999, 9000] {
            #expect(texts(follow(from: try saved(lines.values[index]))) == Array((many + ["z"])[(index + 1)...]))
        }
    }

    /// The position is given the new file's inode, as ext4 would have it, and an earlier birth, since that clock is coarse.
    @Test(arguments: [false, true]) func aLastLineWithNoEndingStaysApartWhenItsInodeIsUsedAgain(compresses: Bool) throws
    {
        log.append("a\n")
        log.setTime(0)
        var keys = try #require(
            JSONSerialization.jsonObject(with: JSONEncoder().encode(lastPosition())) as? [String: Any])
        for (round, text) in ["b", "c"].enumerated() {
            log.append(text)
            log.setTime(round + 1)
            log.copyAside()
            log.setTime(round + 1, suffix: ".1")
            unlink(log.path)
            if compresses { log.compress(".1") }
        }
        log.append("")
        (keys["inode"], keys["birth"]) = (log.inode, try #require(keys["birth"] as? Int) - 1_000_000_000)
        let position = try JSONDecoder().decode(
            FileTailPublisher.Position.self, from: JSONSerialization.data(withJSONObject: keys))
        let lines = follow(from: position)
        log.append("d\n")
        #expect(texts(lines, after: 20).sorted() == ["b", "c", "d"])
    }

    @Test func aLineThatATruncationCutsGoesOnFromTheArchive() throws {
        log.append("a\nha")
        let all = try texts(stopping: true) {
            log.copyAndTruncate()
            log.compress(".1")
            log.append("lf\n")
        }
        #expect(all == ["a", "half"])
    }

    @Test func aPositionWithoutATimeFindsItsArchive() throws {
        log.append("history\n")
        log.setTime(0)
        turn(to: "a\n", at: 10)
        var keys = try #require(
            JSONSerialization.jsonObject(with: JSONEncoder().encode(lastPosition())) as? [String: Any])
        #expect(keys.removeValue(forKey: "lastChange") != nil)
        let position = try JSONDecoder().decode(
            FileTailPublisher.Position.self, from: JSONSerialization.data(withJSONObject: keys))
        log.append("b\n")
        log.setTime(11)
        turn(to: "c\n", at: 20)
        turn(to: "d\n", at: 30)
        #expect(texts(follow(from: position)) == ["b", "c", "d"])
    }

    @Test func archivesAfterOneThatWasDeletedAreRead() throws {
        log.append("a\n")
        log.setTime(0)
        let position = try lastPosition()
        for round in 1...3 { turn(to: "\(round)\n", at: round * 10) }
        unlink(log.path + ".3.gz")
        let lines = follow(from: position)
        #expect(texts(lines) == ["1*", "2", "3"] && lines.values.first?.restart == .stalePosition)
    }

    @Test func archivesMayCountUp() throws {
        log.append("history\n", suffix: ".1")
        log.setTime(0, suffix: ".1")
        log.compress(".1")
        log.append("a\n")
        log.setTime(1)
        let all = try texts(stopping: true) {
            for number in 2...4 {
                rename(log.path, log.path + ".\(number)")
                log.compress(".\(number)")
                log.append("\(number)\n")
                log.setTime(number)
            }
        }
        #expect(all == ["a", "2", "3", "4"])
    }

    @Test func anArchiveThatIsBeingWrittenIsNotRead() throws {
        log.append("a\n")
        let all = try texts(stopping: true) {
            for name in ["b", "c"] {
                log.rotate()
                log.append("\(name)\n")
            }
            log.compress(".2")
            log.append(Array(gzipped(Array("b\n".utf8)).prefix(12)), suffix: ".1.gz")
        }
        #expect(all == ["a", "b", "c"])
    }

    @Test(arguments: [(0, []), (9, []), (21, ["one"]), (27, ["one", "two"]), (-1, ["one", "two"])], [false, true])
    func damageGivesWhatIsLeftAndARestart(damage: (size: Int, left: [String]), stopping: Bool) throws {
        log.append("a\n")
        log.setTime(0)
        let all = try texts(stopping: stopping) {
            turn(to: "one\ntwo\n", at: 10)
            turn(to: "z\n", at: 20)
            var bytes = gzipped(Array("one\ntwo\n".utf8))
            if damage.size < 0 { bytes[bytes.count - 5] ^= 1 } else { bytes = Array(bytes.prefix(damage.size)) }
            try Data(bytes).write(to: URL(filePath: log.path + ".1.gz"))
            log.setTime(10, suffix: ".1.gz")
        }
        #expect(all == ["a"] + damage.left + ["z*"])
    }
}
