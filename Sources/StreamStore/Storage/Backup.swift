import Foundation

/// Writes a backup beside its destination and then renames it, so the destination is never half written.
enum Backup {
    static func write(_ database: Database, to url: URL) throws {
        let file = try StoreFile(url)
        guard isReplaceable(file) else {
            throw StoreError(.fileSystem, "\(file.path): a file that is not an earlier backup is in the way")
        }
        try file.createFolder()
        let draft: String = file.folder.appending(path: ".backup-\(UUID().uuidString)").path
        let descriptor: Int32 = open(draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, permissions(of: database))
        guard descriptor >= 0 else { throw StoreError.system(errno, path: file.path) }
        defer {
            close(descriptor)
            unlink(draft)
            unlink(draft + "-journal")
        }
        do {
            try database.withReader { try $0.run("VACUUM INTO ?", [.text(draft)]) }
        } catch let error as StoreError {
            throw StoreError(error.kind, "\(file.path): the backup failed: \(error)")
        }
        guard flush(descriptor), rename(draft, file.path) == 0 else {
            throw StoreError.system(errno, path: file.path)
        }
        flush(file.folder)
    }

    /// A store in use has a write-ahead log, or a header that asks for one. A backup has neither.
    private static func isReplaceable(_ file: StoreFile) -> Bool {
        // Checked first: closing a file that SQLite has open in this process would drop SQLite's locks on it.
        if file.hasLog || ["-wal", "-shm", "-journal"].contains(where: file.path.hasSuffix) { return false }
        guard let size = file.size, size > 0 else { return true }
        guard let header = try? FileHandle(forReadingAtPath: file.path)?.read(upToCount: 100), header.count == 100
        else { return false }
        func number(at offset: Int) -> Int64 { header[offset..<offset + 4].reduce(0) { $0 << 8 | Int64($1) } }
        let usesLog: Bool = header[18] != 1
        return !usesLog && number(at: 68) == FileFormat.applicationID && number(at: 60) <= FileFormat.version
    }

    /// A private store's backup is private too.
    private static func permissions(of database: Database) -> mode_t {
        var status = stat()
        guard let file = database.file, stat(file.path, &status) == 0 else { return 0o644 }
        return status.st_mode & 0o666 | 0o600
    }

    /// Makes the rename durable where the file system can.
    private static func flush(_ folder: URL) {
        let descriptor: Int32 = open(folder.path, O_RDONLY | O_CLOEXEC)
        guard descriptor >= 0 else { return }
        _ = flush(descriptor)
        close(descriptor)
    }

    private static func flush(_ descriptor: Int32) -> Bool {
        #if canImport(Darwin)
            // There, fsync stops at the drive's cache. Not every file system can do more.
            if fcntl(descriptor, F_FULLFSYNC) == 0 { return true }
        #endif
        return fsync(descriptor) == 0
    }
}
