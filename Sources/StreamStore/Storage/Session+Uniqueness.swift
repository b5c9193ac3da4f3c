// A unique index of SQLite's would object at each statement, so that two values could not be swapped, and would bind
// programs that don't declare it. So a unique field has a plain index, and is checked at the commit.

extension Session {
    /// Throws if a row that the write has saved shares the value of a unique field with another.
    func checkSavedValuesAreUnique() throws {
        for layout in schema.layouts where layout.hasUniqueFields {
            guard let row = firstSavedRow(of: layout) else { continue }
            try checkUniqueness(of: layout, fromRow: row, remedy: "")
        }
    }

    /// Throws if any two rows do, as they may after a migration or a program that does not declare the field unique.
    func checkAllValuesAreUnique() throws {
        for layout in schema.layouts where layout.hasUniqueFields {
            try checkUniqueness(of: layout, fromRow: .min, remedy: "; change or delete one in a migration")
        }
    }

    private func checkUniqueness(of layout: EntityLayout, fromRow first: Int64, remedy: String) throws {
        guard let table = try Table(layout.name, in: connection) else { return }
        let lowest = try connection.integer("SELECT min(rowid) FROM \(table.name)")
        let highest = try connection.integer("SELECT max(rowid) FROM \(table.name)")
        // One pass through the index is quicker than a search in it for each of many rows.
        let checksAll = first <= lowest || highest - first > (highest - lowest) / 8
        for field in layout.fields where field.isUnique {
            let column = try table.column(for: field)
            let pair =
                checksAll
                ? """
                SELECT min(id), max(id) FROM \(table.name) WHERE \(column) = (SELECT \(column) FROM \(table.name) \
                WHERE \(column) IS NOT NULL GROUP BY \(column) HAVING count(*) > 1) GROUP BY \(column)
                """
                : """
                SELECT min(saved.id, other.id), max(saved.id, other.id) FROM \(table.name) AS saved \
                CROSS JOIN \(table.name) AS other ON other.\(column) = saved.\(column) AND other.rowid != saved.rowid \
                WHERE saved.rowid >= ? LIMIT 1
                """
            try connection.run(pair, checksAll ? [] : [.integer(first)]) { row in
                throw StoreError(
                    .duplicateValue,
                    "\(connection.name): the field \"\(field.name)\" of \(layout.name) is unique, but ids "
                        + "\(row.value(0)) and \(row.value(1)) have the same value\(remedy)")
            }
        }
    }
}
