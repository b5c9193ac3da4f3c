import Foundation
import Stream

/// The terminal's input, key by key.
enum Keyboard {
    static let interrupt: UInt8 = 0x03
    static let endOfInput: UInt8 = 0x04

    /// Publishes each byte as it is typed. The terminal is out of line mode for exactly as long as the subscription lasts.
    static var bytes: CallbackPublisher<UInt8, Never> {
        CallbackPublisher(buffering: .unbounded) { emitter in
            var original = termios()
            tcgetattr(STDIN_FILENO, &original)
            var keyByKey: termios = original
            // Without ISIG, Ctrl-Z cannot hand the shell a terminal that is still in this mode.
            keyByKey.c_lflag &= ~tcflag_t(ICANON | ECHO | ISIG)
            tcsetattr(STDIN_FILENO, TCSANOW, &keyByKey)

            let source: any DispatchSourceRead = DispatchSource.makeReadSource(
                fileDescriptor: STDIN_FILENO, queue: .main)
            source.setEventHandler { @Sendable in
                var chunk: [UInt8] = Array(repeating: 0, count: 256)
                let count: Int = read(STDIN_FILENO, &chunk, chunk.count)
                guard count > 0 else { return emitter.send(completion: .finished) }
                for byte in chunk[..<count] { emitter.send(byte) }
            }
            source.activate()
            return {
                source.cancel()
                tcsetattr(STDIN_FILENO, TCSANOW, &original)
            }
        }
    }
}

/// A line of text that is edited at its end.
struct TextField: Sendable {
    private enum Escape { case none, begun, inSequence }

    private var bytes: [UInt8] = []
    private var escape: Escape = .none

    var text: String { String(decoding: bytes, as: UTF8.self) }

    func typing(_ byte: UInt8) -> TextField {
        var field: TextField = self
        field.escape = .none
        switch (escape, byte) {
        // Arrows and function keys arrive as escape sequences, which are not text.
        case (_, 0x1B): field.escape = .begun
        case (.begun, UInt8(ascii: "[")), (.begun, UInt8(ascii: "O")), (.inSequence, 0x20..<0x40):
            field.escape = .inSequence
        case (.inSequence, _): break
        case (_, 0x08), (_, 0x7F): field.bytes = Array(text.dropLast().utf8)
        case (_, 0x15): field.bytes = []
        case (_, 0x20...): field.bytes.append(byte)
        default: break
        }
        return field
    }
}
