import Foundation
import Stream
import Testing

/// The `live-feed` example, run as a user would run it.
struct LiveFeedTests {
    private func run(_ arguments: String...) async throws -> (status: Int32, output: String, errors: String) {
        try await run(arguments)
    }

    private func run(_ arguments: [String]) async throws -> (status: Int32, output: String, errors: String) {
        let path = Bundle.main.bundleURL.appendingPathComponent("live-feed").path
        let child = try ChildProcess(path, arguments, in: TemporaryFolder())
        return (try await child.exitStatus(), child.output, child.errors)
    }

    @Test(.needs(.nginx, .nchan), arguments: ["poll", "events"])
    func printsThreeMessagesFromNchan(format: String) async throws {
        let nchan = try await ServerProcess.nchan()
        try await post((1...5).map(Note.init), to: nchan.url("/pub/notes"))
        let result = try await run(nchan.url("/sub/notes").absoluteString, "--count", "3", "--format=\(format)")
        #expect(result == (0, jsonLines(1...3), ""))
        try await nchan.kill()
    }

    @Test func theDemonstrationEndsByItselfAndIsPlainWhenPiped() async throws {
        let result = try await run()
        #expect(result.status == 0 && result.errors.isEmpty)
        #expect(result.output.split(separator: "\n").count { $0.contains("°C") } == 15)
        #expect(result.output.contains("-- 5 s --") && !result.output.contains("\u{1B}"))
    }

    @Test(arguments: [
        ["nonsense"], ["--what"], ["--count", "3"], ["http://127.0.0.1/", "--count"],
        ["http://127.0.0.1/", "--count", "0"],
    ])
    func aBadArgumentIsOneLine(arguments: [String]) async throws {
        let result = try await run(arguments)
        #expect(result.status == 2 && result.output.isEmpty && result.errors.count { $0 == "\n" } == 1)
    }

    @Test func aURLWithNoServerIsOneLine() async throws {
        let result = try await run("http://127.0.0.1:\(try ServerProcess.reservePort())/")
        #expect(result.status == 1 && result.errors.count { $0 == "\n" } == 1)
    }
}
