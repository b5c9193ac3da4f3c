import Foundation

/// Unbuffered output, so that a pipe sees each line as it comes.
enum Terminal {
    private static let isStyled: Bool =
        isatty(STDOUT_FILENO) == 1 && ProcessInfo.processInfo.environment["NO_COLOR"] == nil

    static func printLine(_ text: String) {
        // The write fails when the reader of a pipe has had enough.
        do { try FileHandle.standardOutput.write(contentsOf: Data("\(text)\n".utf8)) } catch { exit(1) }
    }

    static func printNote(_ text: String) {
        try? FileHandle.standardError.write(contentsOf: Data("live-feed: \(text)\n".utf8))
    }

    static func dimmed(_ text: String) -> String { isStyled ? "\u{1B}[2m\(text)\u{1B}[0m" : text }

    static func highlighted(_ text: String) -> String { isStyled ? "\u{1B}[36m\(text)\u{1B}[0m" : text }
}
