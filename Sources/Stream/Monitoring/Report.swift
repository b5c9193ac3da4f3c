extension Reading {
    private static let width = 120

    /// The lines for one point of a report.
    func report(named name: String, at now: Int64) -> [String] {
        let last = lastValueTime.map { "last value \(seconds(from: $0, to: now)) ago" } ?? "no value yet"
        let figures = [
            last, counted(valueCount, "value"), counted(failureCount, "failure"),
            counted(subscriptionCount, "subscription"), "demand \(demand.max.map(String.init) ?? "unlimited")",
        ]
        var rows: [(step: String, text: String)] = []
        if busyCount > 0 {
            rows.append(
                (
                    times("subscriber", busyCount),
                    "has not returned from a value for \(seconds(from: busySince, to: now))"
                ))
        }
        if idleCount > 0 { rows.append((times("subscriber", idleCount), "is not asking for values")) }
        for line in steps {
            let held = line.heldCount > 0 ? "holds \(counted(line.heldCount, "value"))" : nil
            rows.append(
                (
                    times(line.kind.name, line.stepCount),
                    [held, line.kind.cause].compactMap { $0 }.joined(separator: "; ")
                ))
        }
        let column = rows.map(\.step.count).max() ?? 0
        let title = name.printable().cut(to: 32) + ": " + figures.joined(separator: ", ")
        let details = rows.map { "  " + $0.step + String(repeating: " ", count: column - $0.step.count + 2) + $0.text }
        return ([title] + details).map { $0.cut(to: Self.width) }
    }

    private func times(_ name: String, _ count: Int) -> String { count == 1 ? name : "\(name) ×\(count)" }

    private func seconds(from start: Int64, to end: Int64) -> String { "\(max(0, end - start) / 1_000_000_000) s" }
}

/// "1 value", "2 values".
@usableFromInline func counted(_ count: Int, _ noun: String) -> String { "\(count) \(noun)\(count == 1 ? "" : "s")" }

/// One family of Prometheus's text format.
struct Metric {
    let name: String
    let help: String
    let value: @Sendable (Reading, _ now: Int64) -> String?

    static let all = [
        Metric(name: "stream_values_total", help: "Values that have passed the point.") { reading, _ in
            "\(reading.valueCount)"
        },
        Metric(name: "stream_failures_total", help: "Failures that have passed the point.") { reading, _ in
            "\(reading.failureCount)"
        },
        Metric(name: "stream_subscriptions", help: "Live subscriptions through the point.") { reading, _ in
            "\(reading.subscriptionCount)"
        },
        Metric(name: "stream_requested_values", help: "Values requested and not yet delivered.") { reading, _ in
            reading.demand.max.map(String.init) ?? "+Inf"
        },
        Metric(name: "stream_held_values", help: "Values that wait in the steps before the point.") { reading, _ in
            "\(reading.heldCount)"
        },
        Metric(name: "stream_last_value_age_seconds", help: "Time since the point last saw a value.") { reading, now in
            reading.lastValueTime.map { "\(Double(max(0, now - $0)) / 1e9)" }
        },
    ]

    func text(for readings: [(name: String, reading: Reading)], at now: Int64) -> String {
        let samples = readings.compactMap { point in
            value(point.reading, now).map { "\(name){point=\"\(Self.label(point.name))\"} \($0)\n" }
        }
        let type = name.hasSuffix("_total") ? "counter" : "gauge"
        return "# HELP \(name) \(help)\n# TYPE \(name) \(type)\n" + samples.joined()
    }

    /// The format has these three escapes and no others. It goes by scalars, since CR LF is one character.
    private static func label(_ name: String) -> String {
        name.unicodeScalars.map { ["\\": "\\\\", "\"": "\\\"", "\n": "\\n"][$0] ?? String($0) }.joined()
    }
}
