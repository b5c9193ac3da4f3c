import Foundation
import Stream

/// A log in a folder of its own, which is removed when this is released.
final class LogFile: Sendable {
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent("stream-test-\(UUID().uuidString)").path
    var path: String { folder + "/app.log" }

    init(_ text: String? = nil) {
        mkdir(folder, 0o700)
        if let text { append(text) }
    }

    deinit { try? FileManager.default.removeItem(atPath: folder) }

    /// `suffix` names a rotated file.
    func append(_ text: String, suffix: String = "") { append(Array(text.utf8), suffix: suffix) }

    func append(_ bytes: [UInt8], suffix: String = "") {
        let file = open(path + suffix, O_WRONLY | O_APPEND | O_CREAT, 0o600)
        precondition(write(file, bytes, bytes.count) == bytes.count)
        close(file)
    }

    /// As logrotate does it: the higher the number, the older the file.
    func rotate() {
        let count = (1...).first { access("\(path).\($0)", F_OK) != 0 } ?? 1
        for number in (0..<count).reversed() {
            rename(number == 0 ? path : "\(path).\(number)", "\(path).\(number + 1)")
        }
    }
}

/// 0, 1, 2 and so on, read from a file.
func numbersFromAFile(_ count: Int) -> Ints {
    let log = LogFile((0..<count).map { "\($0)\n" }.joined())
    return FileTailPublisher(path: log.path).prefix(count)
        .compactMap { line in withExtendedLifetime(log) { Int(line.text) } }
        .mapError { _ in Boom() }.eraseToAnyPublisher()
}
