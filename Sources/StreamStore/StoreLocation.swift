public import Foundation

/// Where a store keeps its data, and which file it starts from.
public struct StoreLocation: Hashable, Sendable {
    /// Nil for a store in memory.
    let file: URL?
    let seed: URL?

    /// Memory that belongs to one store alone.
    public static let inMemory = StoreLocation(file: nil, seed: nil)

    /// A file, which is created along with its folder if need be.
    public static func file(_ url: URL) -> StoreLocation {
        StoreLocation(file: url, seed: nil)
    }

    /// The contents of a store file that is only read. Changes stay in memory and last as long as the store does.
    public static func bundled(_ url: URL) -> StoreLocation {
        StoreLocation(file: nil, seed: url)
    }

    /// A file at `destination` that starts with the contents of `source`, which is only read.
    public static func copy(of source: URL, at destination: URL) -> StoreLocation {
        StoreLocation(file: destination, seed: source)
    }
}
