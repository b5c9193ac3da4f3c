/// How one transaction saves to one table.
final class Insertion {
    let table: Table
    /// Both take the id, the body and the values of the fields. The first leaves a row with that id as it is.
    let addSQL: String
    let replaceSQL: String
    /// Takes the id, and selects the body and the fields.
    let lookUpSQL: String
    /// A save gives its row the highest `rowid`, so no saved row is before this one. Nil until a row has been saved.
    var firstRow: Int64?
    var expectsNewRow = true

    init(into table: Table, fields: [FieldDeclaration]) throws {
        let columns = "body" + (try table.columnList(for: fields))
        let row = "INTO \(table.name) (id, \(columns)) VALUES (?, ?\(String(repeating: ", ?", count: fields.count)))"
        (self.table, addSQL, replaceSQL) = (table, "INSERT OR IGNORE " + row, "INSERT OR REPLACE " + row)
        lookUpSQL = "SELECT \(columns) FROM \(table.name) WHERE id = ?"
    }
}
