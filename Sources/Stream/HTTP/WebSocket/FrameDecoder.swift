import Foundation

/// Reads a server's frames by RFC 6455, with the same result however its bytes are split into chunks.
struct FrameDecoder {
    enum Item: Equatable {
        case message(WebSocketMessage)
        case ping([UInt8])
        case close(code: Int, reason: String)
    }

    enum Fault: Error, Equatable {
        case breach(String)
        case invalidText
        /// Thrown at the header, before any of the payload is kept.
        case tooLarge
    }

    private typealias Opcode = WebSocketFrame.Opcode
    private typealias Bytes = UnsafeBufferPointer<UInt8>

    /// A message whose last frame has not come yet.
    private struct Fragments {
        let opcode: Opcode
        var bytes: [UInt8] = []
        /// How many of the bytes are known to be UTF-8.
        var checkedCount = 0
    }

    private let maximumSize: Int
    private var buffer: [UInt8] = []
    private var start = 0
    private var fragments: Fragments?

    init(maximumSize: Int) {
        self.maximumSize = maximumSize
    }

    mutating func append(_ bytes: some Sequence<UInt8>) {
        // Moving no more bytes than were consumed keeps the total work linear.
        if start > 0, start >= buffer.count - start {
            buffer.removeFirst(start)
            start = 0
        }
        buffer.append(contentsOf: bytes)
    }

    /// The next item, or nil until more bytes are appended. A pong is none: its bytes have shown that the server lives.
    mutating func next() throws(Fault) -> Item? {
        while let (opcode, isFinal, range) = try nextFrame() {
            start = range.upperBound
            let buffer = buffer
            let item = try buffer.withUnsafeBufferPointer { bytes throws(Fault) in
                try read(Bytes(rebasing: bytes[range]), of: opcode, isFinal: isFinal)
            }
            if let item { return item }
        }
        return nil
    }

    /// Checks as much of a header as has come, and gives the frame once all of it has.
    private func nextFrame() throws(Fault) -> (opcode: Opcode, isFinal: Bool, payload: Range<Int>)? {
        guard buffer.count - start >= 2 else { return nil }
        let (first, second) = (buffer[start], buffer[start + 1])
        let isFinal = first & 0x80 != 0
        guard first & 0x70 == 0 else { throw .breach("a frame has a reserved bit set") }
        guard let opcode = Opcode(rawValue: first & 0x0F) else {
            throw .breach("a frame has the unknown opcode \(first & 0x0F)")
        }
        guard second & 0x80 == 0 else { throw .breach("a frame is masked") }
        if opcode.isControl {
            guard isFinal, second < 126 else { throw .breach("a control frame is fragmented or over 125 bytes") }
        } else if (opcode == .continuation) != (fragments != nil) {
            throw .breach(fragments == nil ? "a fragment continues no message" : "a message starts inside another")
        }
        let payloadStart = start + 2 + (second < 126 ? 0 : second == 126 ? 2 : 8)
        guard buffer.count >= payloadStart else { return nil }
        var length = UInt64(second)
        if second >= 126 {
            length = UInt64(bigEndianBytes: buffer[start + 2..<payloadStart])
            guard length >= (second == 126 ? 126 : 65_536) else {
                throw .breach("a length is not in its shortest form")
            }
        }
        guard opcode.isControl || length <= maximumSize - (fragments?.bytes.count ?? 0) else { throw .tooLarge }
        guard length <= buffer.count - payloadStart else { return nil }
        return (opcode, isFinal, payloadStart..<payloadStart + Int(length))
    }

    private mutating func read(_ payload: Bytes, of opcode: Opcode, isFinal: Bool) throws(Fault) -> Item? {
        switch opcode {
        case .ping: return .ping(Array(payload))
        case .pong: return nil
        case .close: return try Self.close(payload)
        case .text where isFinal, .binary where isFinal: return try Self.message(payload, of: opcode)
        case .text, .binary, .continuation: break
        }
        var message = fragments.take() ?? Fragments(opcode: opcode)
        message.bytes += payload
        if isFinal {
            return try message.bytes.withUnsafeBufferPointer { bytes throws(Fault) in
                try Self.message(bytes, of: message.opcode)
            }
        }
        if message.opcode == .text {
            // The next fragment may complete the last character.
            let unchecked = message.bytes[message.checkedCount...]
            let end = unchecked.suffix(4).lastIndex { !UTF8.isContinuation($0) } ?? unchecked.endIndex
            guard String(validating: unchecked[..<end], as: UTF8.self) != nil else { throw .invalidText }
            message.checkedCount = end
        }
        fragments = message
        return nil
    }

    private static func message(_ payload: Bytes, of opcode: Opcode) throws(Fault) -> Item {
        guard opcode == .text else { return .message(.data(Data(buffer: payload))) }
        guard let text = String(validating: payload, as: UTF8.self) else { throw .invalidText }
        return .message(.text(text))
    }

    private static func close(_ payload: Bytes) throws(Fault) -> Item {
        guard !payload.isEmpty else { return .close(code: CloseCode.absent, reason: "") }
        guard payload.count >= 2 else { throw .breach("a close frame has half a code") }
        let code = Int(bigEndianBytes: payload.prefix(2))
        guard CloseCode.isValid(code) else { throw .breach("a close frame has the reserved code \(code)") }
        guard let reason = String(validating: payload.dropFirst(2), as: UTF8.self) else { throw .invalidText }
        return .close(code: code, reason: reason)
    }
}
