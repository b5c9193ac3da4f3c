import Foundation

/// A whole message or a control frame, and its bytes on the wire.
package struct WebSocketFrame: Equatable, Sendable {
    package enum Opcode: UInt8, Sendable {
        case continuation = 0
        case text = 1
        case binary = 2
        case close = 8
        case ping = 9
        case pong = 10

        var isControl: Bool { rawValue >= 8 }
    }

    package let opcode: Opcode
    package let payload: [UInt8]

    package init(_ opcode: Opcode, payload: [UInt8] = []) {
        self.opcode = opcode
        self.payload = payload
    }

    package init(_ message: WebSocketMessage) {
        switch message {
        case .text(let text): self.init(.text, payload: Array(text.utf8))
        case .data(let data): self.init(.binary, payload: Array(data))
        }
    }

    package static func close(code: Int, reason: [UInt8] = []) -> WebSocketFrame {
        let payload = code == CloseCode.absent ? [] : UInt16(clamping: code).bigEndianBytes + reason
        return WebSocketFrame(.close, payload: payload)
    }

    /// Nil for a control frame.
    package var message: WebSocketMessage? {
        switch opcode {
        case .text: .text(String(decoding: payload, as: UTF8.self))
        case .binary: .data(Data(payload))
        default: nil
        }
    }

    /// A client masks each frame with a new random key, and a server masks none.
    package func encoded(mask: UInt32? = nil) -> [UInt8] {
        let maskBit: UInt8 = mask == nil ? 0 : 0x80
        var bytes = [0x80 | opcode.rawValue]
        bytes.reserveCapacity(payload.count + 14)
        switch payload.count {
        case ..<126: bytes.append(maskBit | UInt8(payload.count))
        case ..<65_536: bytes += [maskBit | 126] + UInt16(payload.count).bigEndianBytes
        default: bytes += [maskBit | 127] + UInt64(payload.count).bigEndianBytes
        }
        guard let key = mask?.bigEndianBytes else { return bytes + payload }
        bytes += key
        let start = bytes.count
        bytes += payload
        for index in payload.indices { bytes[start + index] ^= key[index & 3] }
        return bytes
    }
}

extension FixedWidthInteger {
    var bigEndianBytes: [UInt8] { withUnsafeBytes(of: bigEndian) { Array($0) } }

    init(bigEndianBytes bytes: some Sequence<UInt8>) {
        self = bytes.reduce(0) { $0 << 8 | Self($1) }
    }
}
