import Foundation

/// Why a store could not do what was asked. The message names the file or the row, and the cause.
public struct StoreError: LocalizedError, CustomStringConvertible {
    /// A class of failure that a program can react to. Later releases may add more.
    public struct Kind: Hashable, Sendable, CustomStringConvertible {
        /// The kind's name.
        public let description: String

        /// The file is not a store.
        public static let foreignFile = Kind(description: "foreignFile")
        /// The file is damaged.
        public static let corrupt = Kind(description: "corrupt")
        /// The file has a later format, or has had migrations that this program doesn't list.
        public static let newerFile = Kind(description: "newerFile")
        /// The file, its folder or the temporary folder cannot be written.
        public static let readOnly = Kind(description: "readOnly")
        /// There is no room left.
        public static let diskFull = Kind(description: "diskFull")
        /// Another connection held the write lock for longer than the store's `lockTimeout`.
        public static let locked = Kind(description: "locked")
        /// The file system refused for another reason, such as a missing file.
        public static let fileSystem = Kind(description: "fileSystem")
        /// A stored row does not decode as its entity type.
        public static let undecodableRow = Kind(description: "undecodableRow")
        /// An entity would not come back as it was saved.
        public static let unstorableValue = Kind(description: "unstorableValue")
        /// An entity would refer to one that does not exist.
        public static let brokenReference = Kind(description: "brokenReference")
        /// Two entities would have the same value in a unique field.
        public static let duplicateValue = Kind(description: "duplicateValue")
        /// A write cannot be undone or redone, because of a later one.
        public static let undoConflict = Kind(description: "undoConflict")
        /// A job is running already, or its state was reset or restored while it ran.
        public static let jobConflict = Kind(description: "jobConflict")
        /// A migration threw an error of its own.
        public static let migrationFailed = Kind(description: "migrationFailed")
        /// The program broke a rule, as with an undeclared field, a renamed type or a transaction used after its block.
        public static let misuse = Kind(description: "misuse")
        /// Anything else.
        public static let other = Kind(description: "other")
    }

    /// The class of failure.
    public let kind: Kind
    /// The error of the migration, encoder or decoder, if one of them threw.
    public let underlyingError: (any Error)?
    /// One line that names the file or row and the cause.
    public let description: String

    /// The same text as `description`.
    public var errorDescription: String? { description }

    init(_ kind: Kind, _ description: String, underlying: (any Error)? = nil) {
        underlyingError = underlying
        self.kind = kind
        self.description = description
    }
}

extension StoreError {
    static func notAStore(_ path: String) -> StoreError {
        StoreError(.foreignFile, "\(path): the file is not a StreamStore database")
    }

    static func readOnly(_ path: String) -> StoreError {
        StoreError(.readOnly, "\(path): the \(isInReadOnlyFolder(path) ? "folder" : "file") is read-only")
    }

    static func system(_ number: Int32, path: String) -> StoreError {
        switch number {
        case ENOSPC, EDQUOT: StoreError(.diskFull, "\(path): the disk is full")
        case EFBIG: StoreError(.diskFull, "\(path): the file has reached the largest size allowed")
        case EROFS: .readOnly(path)
        // Having failed to create a file, SQLite tries to read it, and so reports it as missing.
        case EACCES where isInReadOnlyFolder(path), ENOENT where isInReadOnlyFolder(path): .readOnly(path)
        default: StoreError(.fileSystem, "\(path): \(String(cString: strerror(number)))")
        }
    }

    /// Judges by the nearest folder above `path` that exists.
    private static func isInReadOnlyFolder(_ path: String) -> Bool {
        var folder = URL(filePath: path).deletingLastPathComponent()
        while folder.pathComponents.count > 1, !FileManager.default.fileExists(atPath: folder.path) {
            folder.deleteLastPathComponent()
        }
        return !FileManager.default.isWritableFile(atPath: folder.path)
    }
}
