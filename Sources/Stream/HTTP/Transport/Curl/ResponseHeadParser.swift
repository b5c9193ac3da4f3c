#if Curl
    import Foundation

    /// Gathers the header lines that libcurl passes on into the final response.
    struct ResponseHeadParser {
        struct TooLarge: Error {
            let description: String =
                "the reply has more than \(maximumLines) header lines or \(maximumSize) bytes of them"
        }

        static let maximumSize: Int = 256 << 10
        private static let maximumLines: Int = 1000

        /// Whether a 101 is the final response.
        private let expectsUpgrade: Bool
        private(set) var isComplete: Bool = false
        private var response: FeedResponse?
        private var lastName: String?
        private var size: Int = 0
        private var lineCount: Int = 0

        init(expectsUpgrade: Bool = false) {
            self.expectsUpgrade = expectsUpgrade
        }

        /// Takes one line, and gives the response once its blank line has come.
        mutating func read(_ bytes: UnsafeRawBufferPointer) throws(TooLarge) -> FeedResponse? {
            // What follows the response is the trailer of a chunked body.
            guard !isComplete else { return nil }
            size += bytes.count
            lineCount += 1
            guard size <= Self.maximumSize, lineCount <= Self.maximumLines else { throw TooLarge() }
            let raw = String(validating: bytes, as: UTF8.self) ?? Self.latin1(bytes)
            let line: String = raw.trimmingCharacters(in: .whitespacesAndNewlines)
            guard var current: FeedResponse = response.take() else {
                let status: Int? = line.split(separator: " ").dropFirst().first.flatMap { Int($0) }
                response = status.map { FeedResponse(statusCode: $0) }
                lastName = nil
                return nil
            }
            if line.isEmpty, bytes.first == 0x0D || bytes.first == 0x0A {
                // A 1xx response is followed by the real one.
                isComplete = current.statusCode >= 200 || (expectsUpgrade && current.statusCode == 101)
                return isComplete ? current : nil
            }
            if raw.first?.isWhitespace == true, let lastName {
                current.headers[lastName]?.append(" " + line)
            } else if let colon: String.Index = line.firstIndex(of: ":") {
                let name = String(line[..<colon])
                let value: String = line[colon...].dropFirst().trimmingCharacters(in: .whitespaces)
                current.headers[name] = current.headers[name].map { "\($0), \(value)" } ?? value
                lastName = name
            }
            response = current
            return nil
        }

        private static func latin1(_ bytes: UnsafeRawBufferPointer) -> String {
            String(String.UnicodeScalarView(bytes.map { Unicode.Scalar($0) }))
        }
    }
#endif
