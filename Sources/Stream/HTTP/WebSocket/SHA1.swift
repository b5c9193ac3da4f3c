/// The SHA-1 digest of FIPS 180-4. The handshake uses it to show that a server speaks WebSocket, and not for secrecy.
func sha1(_ message: [UInt8]) -> [UInt8] {
    func rotated(_ word: UInt32, by count: UInt32) -> UInt32 { word << count | word >> (32 - count) }
    let zeros = [UInt8](repeating: 0, count: (119 - message.count % 64) % 64)
    let padded = message + [0x80] + zeros + UInt64(message.count * 8).bigEndianBytes
    var digest: [UInt32] = [0x6745_2301, 0xEFCD_AB89, 0x98BA_DCFE, 0x1032_5476, 0xC3D2_E1F0]
    for block in stride(from: 0, to: padded.count, by: 64) {
        var words = stride(from: block, to: block + 64, by: 4).map { UInt32(bigEndianBytes: padded[$0..<$0 + 4]) }
        for round in 16..<80 {
            words.append(rotated([3, 8, 14, 16].reduce(0) { $0 ^ words[round - $1] }, by: 1))
        }
        var (a, b, c, d, e) = (digest[0], digest[1], digest[2], digest[3], digest[4])
        for round in 0..<80 {
            let (mix, constant): (UInt32, UInt32) =
                switch round {
                case ..<20: (b & c | ~b & d, 0x5A82_7999)
                case ..<40: (b ^ c ^ d, 0x6ED9_EBA1)
                case ..<60: (b & c | b & d | c & d, 0x8F1B_BCDC)
                default: (b ^ c ^ d, 0xCA62_C1D6)
                }
            let sum = rotated(a, by: 5) &+ mix &+ e &+ constant &+ words[round]
            (a, b, c, d, e) = (sum, a, rotated(b, by: 30), c, d)
        }
        digest = zip(digest, [a, b, c, d, e]).map { $0 &+ $1 }
    }
    return digest.flatMap(\.bigEndianBytes)
}
