/// A timeline as SVG. It has no style sheet or script, which pages strip, and it brings its own background, since no
/// colour of text is easy to read on both white and black.
///
/// Ticks are evenly spaced, and the events of one tick are stacked, so that distance always means time.
struct TimelinePicture {
    private static let ink: String = "#1f2933"
    private static let faintInk: String = "#52606d"
    private static let alarmInk: String = "#c62828"
    private static let fills: [String] = ["#a8d4ff", "#ffd591", "#b4e6b4", "#e2c4f5", "#ffc2cc", "#a6e8e3"]
    private static let margin: Int = 16
    private static let characterWidth: Int = 8
    private static let eventHeight: Int = 28
    private static let controlHeight: Int = 14

    private let grid: TimelineGrid
    private let left: Int
    private let columnWidth: Int
    private var elements: [String] = []
    private var bottom: Int = margin

    init(_ grid: TimelineGrid) {
        self.grid = grid
        // Wide labels need room only as far as the next tick of their lane that has any.
        let needs: [Int] = grid.lanes.flatMap { [$0.events, $0.controls] }.flatMap { ticks in
            let used: [(column: Int, width: Int)] = ticks.enumerated().compactMap { column, glyphs in
                glyphs.map(Self.width).max().map { (column, $0) }
            }
            return zip(used, used.dropFirst()).map { (($0.width + $1.width) / 2 + 4) / ($1.column - $0.column) + 1 }
        }
        columnWidth = max(needs.max() ?? 0, min(36, 720 / grid.columnCount))
        left =
            2 * Self.margin + Self.characterWidth * (grid.lanes.map(\.name.displayWidth).max() ?? 0)
            + Self.overhang(in: grid, columnWidth: columnWidth) { $0 }
        for (index, lane) in grid.lanes.enumerated() { draw(lane, fill: Self.fills[index % Self.fills.count]) }
        drawAxis()
    }

    var document: String {
        let overhang: Int = Self.overhang(in: grid, columnWidth: columnWidth) { grid.columnCount - 1 - $0 }
        let width: Int = max(x(grid.columnCount - 1) + max(overhang, 28), grid.caption.count * 7 + left) + Self.margin
        return """
            <svg xmlns="http://www.w3.org/2000/svg" width="\(width)" height="\(bottom)" \
            viewBox="0 0 \(width) \(bottom)" role="img" font-family="ui-monospace, Menlo, Consolas, monospace">
            <title>Timeline of \(Self.escaped(grid.lanes.map(\.name).joined(separator: ", ")))</title>
            <rect x="0.5" y="0.5" width="\(width - 1)" height="\(bottom - 1)" rx="8" fill="#f8fafc" stroke="#cbd2d9"/>
            \(elements.joined(separator: "\n"))
            </svg>

            """
    }

    private func x(_ column: Int) -> Int { left + column * columnWidth }

    /// How far the glyphs stick out past one end of the axis, given each column's distance from that end.
    private static func overhang(in grid: TimelineGrid, columnWidth: Int, distance: (Int) -> Int) -> Int {
        grid.lanes.flatMap { [$0.events, $0.controls] }.flatMap { $0.enumerated() }.reduce(12) { most, tick in
            max(most, (tick.element.map(width).max() ?? 0) / 2 - distance(tick.offset) * columnWidth)
        }
    }

    private static func width(of glyph: Glyph) -> Int {
        switch glyph {
        case .value(let label), .failure(let label): max(24, label.printable().displayWidth * characterWidth + 14)
        case .request: controlLabel(glyph).count * 7
        case .subscription, .cancel, .finish: 14
        }
    }

    private static func controlLabel(_ glyph: Glyph) -> String {
        guard case .request(let demand) = glyph else { return glyph == .cancel ? "✕" : "▲" }
        return demand.max.map { "+\($0)" } ?? "+∞"
    }

    private mutating func draw(_ lane: TimelineGrid.Lane, fill: String) {
        let y: Int = bottom + Self.eventHeight / 2
        addText(lane.name, x: Self.margin, y: y, anchor: "start")
        addPath("M\(x(0)) \(y)H\(x(grid.columnCount - 1))", color: "#d9dee4", width: 1)
        for run in lane.isOpen.indices.dropLast().split(whereSeparator: { !lane.isOpen[$0] }) {
            addPath("M\(x(run.startIndex)) \(y)H\(x(run.endIndex))")
        }
        if lane.isOpen.last == true { addPath("M\(x(grid.columnCount - 1)) \(y)h24m-6 -4l6 4l-6 4") }
        stack(lane.events, step: Self.eventHeight) { $0.drawEvent($1, x: $2, y: $3, fill: fill) }
        if grid.showsDemand {
            stack(lane.controls, step: Self.controlHeight) { picture, glyph, x, y in
                let color: String = glyph == .cancel ? Self.alarmInk : Self.faintInk
                picture.addText(Self.controlLabel(glyph), x: x, y: y, size: 11, color: color)
            }
        }
        bottom += 12
    }

    private mutating func stack(_ ticks: [[Glyph]], step: Int, draw: (inout Self, Glyph, _ x: Int, _ y: Int) -> Void) {
        var depth: Int = 1
        for (column, glyphs) in ticks.enumerated() {
            let items: [(glyph: Glyph?, gap: String)] = TimelineGrid.abridged(
                glyphs, item: { ($0, "") }, gap: { (nil, $0) })
            depth = max(depth, items.count)
            for (level, item) in items.enumerated() {
                let y: Int = bottom + level * step + step / 2
                if let glyph: Glyph = item.glyph {
                    draw(&self, glyph, x(column), y)
                } else {
                    addText(item.gap, x: x(column), y: y, size: 11, color: Self.faintInk)
                }
            }
        }
        bottom += depth * step
    }

    private mutating func drawEvent(_ glyph: Glyph, x: Int, y: Int, fill: String) {
        switch glyph {
        case .value(let label): addBadge(label, width: Self.width(of: glyph), x: x, y: y, radius: 12, fill: fill)
        case .failure(let label):
            addBadge(label, width: Self.width(of: glyph), x: x, y: y, radius: 2, fill: Self.alarmInk, color: "#ffffff")
        case .finish: addPath("M\(x) \(y - 11)v22", color: Self.ink, width: 3)
        case .cancel: addPath("M\(x - 6) \(y - 6)l12 12m0 -12l-12 12", color: Self.alarmInk)
        case .subscription, .request: break
        }
    }

    private mutating func drawAxis() {
        let axisMarks = (0..<grid.columnCount).map { "M\(x($0)) \(bottom)v4" }.joined()
        addPath("M\(x(0)) \(bottom)H\(x(grid.columnCount - 1))" + axisMarks, width: 1)
        let labelWidth: Int = 7 * ((0..<grid.columnCount).map { grid.time(at: $0).count }.max() ?? 0) + 12
        let step: Int = [1, 2, 5, 10, 20, 50].first { $0 * columnWidth >= labelWidth } ?? 100
        for column in stride(from: 0, to: grid.columnCount, by: step) {
            addText(grid.time(at: column), x: x(column), y: bottom + 14, size: 11, color: Self.faintInk)
        }
        addText(grid.caption, x: Self.margin, y: bottom + 32, size: 11, color: Self.faintInk, anchor: "start")
        bottom += 32 + Self.margin
    }

    private mutating func addBadge(
        _ label: String, width: Int, x: Int, y: Int, radius: Int, fill: String, color: String = ink
    ) {
        elements.append(
            """
            <rect x="\(x - width / 2)" y="\(y - 12)" width="\(width)" height="24" rx="\(radius)" fill="\(fill)" \
            stroke="\(Self.ink)"/>
            """)
        addText(label.printable(), x: x, y: y, color: color)
    }

    private mutating func addPath(_ path: String, color: String = faintInk, width: Int = 2) {
        elements.append("<path d=\"\(path)\" fill=\"none\" stroke=\"\(color)\" stroke-width=\"\(width)\"/>")
    }

    /// `y` is the middle of the text.
    private mutating func addText(
        _ text: String, x: Int, y: Int, size: Int = 13, color: String = ink, anchor: String = "middle"
    ) {
        elements.append(
            """
            <text x="\(x)" y="\(y + 4)" font-size="\(size)" fill="\(color)" text-anchor="\(anchor)">\
            \(Self.escaped(text))</text>
            """)
    }

    /// By scalar, since a combining mark would hide the `<` before it from a search by character.
    private static func escaped(_ text: String) -> String {
        let entities: [Unicode.Scalar: String] = ["&": "&amp;", "<": "&lt;", ">": "&gt;"]
        return text.unicodeScalars.map { entities[$0] ?? String($0) }.joined()
    }
}
