/// A reference and the tables that it joins, within one transaction or snapshot.
struct Link {
    let reference: ReferenceDeclaration
    let childLayout: EntityLayout
    let children: Table
    /// Nil if no parent was ever saved.
    private let parents: Table?
    private let key: String
    private let connection: Connection

    /// Nil if no child was ever saved.
    init?(_ reference: ReferenceDeclaration, of layout: EntityLayout, in session: Session) throws {
        guard let children = try session.table(of: layout, providing: [reference.field]) else { return nil }
        self.reference = reference
        self.children = children
        childLayout = layout
        connection = session.connection
        parents = try Table(reference.parentName, in: connection)
        key = try children.column(for: reference.field)
    }

    /// The condition for children whose parent is gone, and is in the log after one bound position and up to another.
    var isOrphaned: String {
        """
        \(key) IN (SELECT id FROM \(ChangeLog.table) AS log WHERE rowid > ? AND rowid <= ? \
        AND entity = \(parents?.number ?? 0) AND \(isMissing("log.id")))
        """
    }

    /// Throws if a parent that the write deleted still has a child.
    func checkDeletedParents() throws {
        try check(
            """
            \(ChangeLog.table) AS log CROSS JOIN \(children.name) AS child ON child.\(key) = log.id \
            WHERE log.entity = \(parents?.number ?? 0) AND \(isMissing("log.id"))
            """, "which would be deleted")
    }

    /// Throws if a child that the write saved has no parent.
    func checkSavedChildren() throws {
        try check(
            """
            \(ChangeLog.table) AS log CROSS JOIN \(children.name) AS child ON child.id = log.id \
            WHERE log.entity = \(children.number) AND \(isDangling)
            """, "which does not exist")
    }

    /// Throws if any child has no parent.
    func checkAll() throws {
        try check(
            "\(children.name) AS child WHERE \(isDangling)",
            "which does not exist; repair or delete such entities in a migration")
    }

    private var isDangling: String { "child.\(key) IS NOT NULL AND \(isMissing("child.\(key)"))" }

    private func isMissing(_ id: String) -> String {
        parents.map { "NOT EXISTS (SELECT 1 FROM \($0.name) AS parent WHERE parent.id = \(id))" } ?? "1"
    }

    private func check(_ offenders: String, _ fault: String) throws {
        try connection.run("SELECT child.id, child.\(key) FROM \(offenders) LIMIT 1") { row in
            throw StoreError(
                .brokenReference,
                "\(connection.name): the reference \"\(reference.name)\" of \(childLayout.name) with id "
                    + "\(row.value(0)) is to \(reference.parentName) with id \(row.value(1)), \(fault)")
        }
    }
}
