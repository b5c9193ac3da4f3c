// Where the test frameworks are missing, as in a statically linked program, the rest of the module still builds.
#if canImport(Testing)
    internal import Testing
#endif
#if canImport(XCTest)
    internal import XCTest
#endif

/// The place in a test that a failure belongs to.
struct Location {
    let fileID: StaticString
    let filePath: StaticString
    let line: Int
    let column: Int

    init(_ fileID: StaticString, _ filePath: StaticString, _ line: Int, _ column: Int) {
        self.fileID = fileID
        self.filePath = filePath
        self.line = line
        self.column = column
    }

    /// Fails the running test, under either framework.
    func reportFailure(_ message: String) {
        #if canImport(Testing)
            // Always, since `Test.current` is also nil on a dispatch queue inside a Swift Testing test.
            Issue.record(
                Comment(rawValue: message),
                sourceLocation: SourceLocation(fileID: "\(fileID)", filePath: "\(filePath)", line: line, column: column)
            )
            if Test.current != nil { return }
        #endif
        #if canImport(XCTest)
            XCTFail(message, file: filePath, line: UInt(line))
        #elseif !canImport(Testing)
            fatalError(message, file: filePath, line: UInt(line))
        #endif
    }
}
