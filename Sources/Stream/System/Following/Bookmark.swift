/// Tells one file from all others, under any name and in a copy, and says how far it has been read.
///
/// Programs store these keys, and the digests.
struct Bookmark: Codable, Hashable {
    /// The first bytes of a file, after any hole.
    struct Head: Codable, Hashable {
        static let fullLength: Int = 1 << 10

        let offset: Int64
        let length: Int
        let digest: UInt32

        init(_ bytes: some Collection<UInt8>, at offset: Int64) {
            (self.offset, length, digest) = (offset, bytes.count, fnv1a(bytes))
        }
    }

    let inode: UInt64
    /// When the file was made, which tells it from a later one that is given its inode.
    var birth: Int64?
    var head: Head?
    /// The digest of the first line's text, which format 1 has in place of `head`.
    var firstLine: UInt32?
    /// The bytes of the last line that was read, which may be none. Reading goes on at `end`.
    var start: Int64
    var end: Int64
    /// The digest of that line's text.
    var line: UInt32 = 0
    /// Set if `end` is within a line that is to be left out.
    var isInLine: Bool?
    /// Set for a file that is never to be read.
    var isPassed: Bool?
    /// The inode of the file that was truncated after this copy was made. A half line at the end goes on in the next file.
    var copiedFrom: UInt64?
}

/// Saved positions hold it, so it must never change.
func fnv1a(_ bytes: some Sequence<UInt8>) -> UInt32 { bytes.reduce(0x811C_9DC5) { ($0 ^ UInt32($1)) &* 0x0100_0193 } }
