/// What a query asks for, and its translation into SQL.
struct Selection: Sendable {
    struct SortKey: Sendable {
        let property: Property
        let isAscending: Bool
    }

    var clause: Clause?
    var order: [SortKey] = []
    var window: (count: Int, offset: Int)?

    var arguments: [SQLValue] {
        (clause?.arguments ?? []) + (window.map { [.integer(Int64($0.count)), .integer(Int64($0.offset))] } ?? [])
    }

    /// The fields that the query uses. Throws if the query makes no sense, whatever is stored.
    func fields(in layout: EntityLayout) throws -> [FieldDeclaration] {
        if let window, window.count < 0 || window.offset < 0 {
            throw StoreError(.misuse, "a query on \(layout.name) has a negative limit or offset")
        }
        if clause?.arguments.contains(where: \.isNaN) == true {
            throw StoreError(.misuse, "a query on \(layout.name) compares a field with NaN")
        }
        var properties: [Property] = order.map(\.property)
        for case .column(let property, _) in clause?.parts ?? [] { properties.append(property) }
        return try properties.map(layout.field(for:))
    }

    /// Without `isOrdered`, rows come in any order, unless a limit makes it matter.
    func sql(selecting columns: String, from table: Table, layout: EntityLayout, isOrdered: Bool) throws -> String {
        var sql: String = "SELECT \(columns) FROM \(table.name)"
        var hasIndexedRange: Bool = false
        if let clause {
            sql += " WHERE "
            for part in clause.parts {
                switch part {
                case .sql(let text):
                    sql += text
                case .column(let property, let isRange):
                    let field: FieldDeclaration = try layout.field(for: property)
                    sql += try table.column(for: field)
                    hasIndexedRange = hasIndexedRange || (isRange && field.isIndexed)
                }
            }
        }
        guard isOrdered || window != nil else { return sql }
        let keys: [String] = try order.map { key in
            try table.column(for: layout.field(for: key.property)) + (key.isAscending ? "" : " DESC")
        }
        // To avoid a sort, SQLite would walk every row by id and pass over the field's index. The plus forbids that.
        sql += " ORDER BY " + (keys + [keys.isEmpty && hasIndexedRange ? "+id" : "id"]).joined(separator: ", ")
        return window == nil ? sql : sql + " LIMIT ? OFFSET ?"
    }
}
