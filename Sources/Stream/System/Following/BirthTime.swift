#if canImport(Darwin)
    import Darwin
#elseif canImport(Glibc)
    import Glibc
#elseif canImport(Musl)
    import Musl
#endif

#if canImport(Darwin)
    extension Descriptor {
        /// Nil, since Apple's file systems do not give an inode to a second file.
        var birth: Int64? { nil }
    }
#else
    extension Descriptor {
        private typealias Statx =
            @convention(c) (Int32, UnsafePointer<CChar>, Int32, UInt32, UnsafeMutableRawPointer) -> Int32

        /// The C library hides it from Swift, along with its constants and its record, which are alike on every processor.
        private static let statx: Statx? = dlsym(nil, "statx").map { unsafeBitCast($0, to: Statx.self) }

        /// When the file was made, in nanoseconds since 1970. Nil if the system does not say.
        var birth: Int64? {
            let (emptyPath, birthMask, birthOffset): (Int32, UInt32, Int) = (0x1000, 0x800, 80)
            let record = UnsafeMutableRawPointer.allocate(byteCount: 256, alignment: 8)
            defer { record.deallocate() }
            guard Self.statx?(number, "", emptyPath, birthMask, record) == 0,
                record.load(as: UInt32.self) & birthMask != 0
            else { return nil }
            let seconds = record.load(fromByteOffset: birthOffset, as: Int64.self)
            return seconds &* 1_000_000_000 &+ Int64(record.load(fromByteOffset: birthOffset + 8, as: UInt32.self))
        }
    }
#endif
