import Foundation
import Testing

@Suite struct SignUpExampleTests {
    private final class Marker {}

    /// The output is far smaller than a pipe's buffer, so it can be read after the exit.
    func signUp(_ input: String, _ arguments: [String] = []) async throws -> (output: String, status: Int32) {
        let bundle = Bundle(for: Marker.self).bundleURL
        let (process, feed, output) = (Process(), Pipe(), Pipe())
        try feed.fileHandleForWriting.write(contentsOf: Data(input.utf8))
        try feed.fileHandleForWriting.close()
        process.executableURL = (bundle.pathExtension == "xctest" ? bundle.deletingLastPathComponent() : bundle)
            .appending(path: "sign-up")
        (process.arguments, process.standardInput) = (arguments, feed)
        (process.standardOutput, process.standardError) = (output, output)
        try process.run()
        while process.isRunning { try await Task.sleep(for: .milliseconds(20)) }
        return (String(decoding: output.fileHandleForReading.availableData, as: UTF8.self), process.terminationStatus)
    }

    @Test(arguments: [("", "\n"), ("\u{FEFF}", "\r\n")]) func errorsShowUntilEachFieldIsRight(
        start: String, newline: String
    ) async throws {
        let answers = ["Admin", "ada ", "ada@", "ada@example.com", "", "short", "engine1843", "engine", "engine1843"]
        let (output, status) = try await signUp(start + answers.joined(separator: newline))
        #expect(
            output.split(separator: "\n").filter { $0.contains("✗") }.map { $0.dropFirst(4) } == [
                "That name is taken", "Enter a valid e-mail address", "Use at least 8 characters", "Include a digit",
                "The passwords differ",
            ])
        #expect(output.hasSuffix("The form is ready to submit.\nWelcome, ada.\n") && status == 0)
    }

    @Test func theStatusTellsWhatHappened() async throws {
        let short = try await signUp("ada\n")
        #expect(short.status == 1 && short.output.contains("without a valid answer for \"E-mail\""))
        let help = try await signUp("", ["--help"])
        #expect(help.status == 0 && help.output.hasPrefix("Usage: sign-up"))
        #expect(try await signUp("", ["--what"]).status == 2)
    }
}
