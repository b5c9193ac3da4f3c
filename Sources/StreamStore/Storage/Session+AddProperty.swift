import Foundation

extension Session {
    /// Edits the stored JSON one row at a time, so that no type is needed and nothing else in a row can change.
    func addProperty<Root: Entity>(_ name: String, to type: Root.Type, value: some Encodable) throws {
        let layout = try layout(for: type)
        // All of `{"name":value}` but its opening brace.
        let ending = try coder.object(of: value, named: name, for: type).dropFirst()
        guard let table = try Table(layout.name, in: connection) else { return }
        let update = "UPDATE \(table.name) SET body = ? WHERE rowid = ?"
        try indivisibly {
            var hasChanged = false
            try connection.run("SELECT id, body, rowid FROM \(table.name)") { row in
                let names = try coder.propertyNames(of: type, in: row)
                var body = row.data(1)
                guard !names.contains(name), let brace = body.lastIndex(of: UInt8(ascii: "}")) else { return }
                body.replaceSubrange(brace...brace, with: (names.isEmpty ? [] : [UInt8(ascii: ",")]) + ending)
                try log.willSave(row.value(0), of: layout.name, in: table)
                try connection.run(update, [.utf8(body), row.value(2)])
                hasChanged = true
            }
            if hasChanged { try noteEditedBodies(of: layout) }
        }
    }
}
