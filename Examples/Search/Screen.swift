import Foundation

/// The prompt with the newest results below it, redrawn in place.
@MainActor struct Screen {
    private static let rowLimit: Int = 8
    /// Few enough characters that a row does not wrap, which would throw the cursor off.
    private static let textLimit: Int = 30

    var text: String = "" { didSet { draw() } }
    var results: Results? { didSet { draw() } }
    var cancelledCount: Int = 0 { didSet { draw() } }

    func draw() {
        var rows: [String] = ["  Type part of an element's name. Ctrl-C quits."]
        if let results, !text.allSatisfy(\.isWhitespace) {
            rows = results.matches.prefix(Self.rowLimit).map { "  \($0)" }
            rows.append("  \(results.matches.count) found for \"\(results.query.suffix(Self.textLimit))\"")
        }
        if cancelledCount > 0 { rows.append("  stale lookups cancelled: \(cancelledCount)") }
        let prompt: String = "search> \(text.suffix(Self.textLimit))"
        emit("\r\u{1B}[J\n\(rows.joined(separator: "\n"))\u{1B}[\(rows.count)A\r\(prompt)")
    }

    func clear() { emit("\r\u{1B}[J") }
}

/// Writes without a buffer, so that a pipe sees each line as it comes.
func emit(_ text: String, to handle: FileHandle = .standardOutput) {
    try? handle.write(contentsOf: Data(text.utf8))
}
