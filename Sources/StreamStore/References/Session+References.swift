// SQLite's own foreign keys cascade at each statement and only 1,000 levels deep, and could not clear a key inside a
// body. So the same work is done here at the commit, in statements over whole sets of rows.

extension Session {
    /// Applies the delete rules to what the write has deleted, and throws if a reference is left dangling.
    func enforceReferences() throws {
        try cascade()
        let wholeLog: [SQLValue] = [.integer(0), .integer(.max)]
        for link in try links(where: { $1.rule == .clear && log.hasDeletions(of: $1.parentName) }) {
            let orphans = "SELECT id, body FROM \(link.children.name) WHERE \(link.isOrphaned)"
            try link.reference.clearKeys?(self, orphans, wholeLog)
        }
        try checkChangedReferences()
    }

    /// Throws if the write has left a reference dangling.
    func checkChangedReferences() throws {
        for link in try links(where: { log.hasDeletions(of: $1.parentName) }) { try link.checkDeletedParents() }
        for link in try links(where: { child, _ in log.hasSaves(of: child.name) }) { try link.checkSavedChildren() }
    }

    /// Throws if any stored reference dangles, as one may after a migration or a program that does not declare it.
    func checkAllReferences() throws {
        for link in try links(where: { _, _ in true }) { try link.checkAll() }
    }

    /// Each round deletes the children of what the round before it logged, so a chain or a cycle takes linear time.
    private func cascade() throws {
        guard schema.references.contains(where: { $1.rule == .cascade && log.hasDeletions(of: $1.parentName) }) else {
            return
        }
        let cascading = try links { $1.rule == .cascade }
        try connection.enlargeCache()
        var done: Int64 = 0
        while case let end = try log.end(), end > done {
            for link in cascading where log.hasDeletions(of: link.reference.parentName) {
                try delete(
                    link.childLayout, from: link.children, where: link.isOrphaned, [.integer(done), .integer(end)])
            }
            done = end
        }
    }

    private func links(where isWanted: (EntityLayout, ReferenceDeclaration) -> Bool) throws -> [Link] {
        try schema.references.filter(isWanted).compactMap { try Link($1, of: $0, in: self) }
    }
}
