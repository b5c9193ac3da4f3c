/// A titled row of text with one cell for each tick.
package struct TextRow {
    let title: String
    let cells: [String]

    package init(_ title: String, cells: [String]) {
        self.title = title
        self.cells = cells
    }

    /// The cell for the symbols of one tick.
    package static func cell(_ symbols: [String]) -> String {
        symbols.count > 1 ? "(" + symbols.joined() + ")" : symbols.first ?? "-"
    }

    /// The rows as lines, padded with spaces so that each tick starts in the same column.
    package static func aligned(_ rows: [TextRow]) -> [String] {
        let table: [[String]] = rows.map { [$0.title + "  "] + $0.cells }
        var widths: [Int] = Array(repeating: 1, count: table.map(\.count).max() ?? 0)
        for cells in table {
            for (column, cell) in cells.enumerated() { widths[column] = max(widths[column], cell.displayWidth) }
        }
        return table.map { cells in
            var line: String = zip(cells, widths).map { $0 + String(repeating: " ", count: $1 - $0.displayWidth) }
                .joined()
            while line.last == " " { line.removeLast() }
            return line
        }
    }
}
