import Foundation
import Stream
import StreamTesting
import XCTest

final class LegacyCodeTests: XCTestCase {
    final class Box {
        var total = 0
    }

    func testClosuresMayCaptureAnything() {
        let (box, time) = (Box(), VirtualScheduler())
        var seen = 0
        let recorder = [Box(), Box()].publisher
            .handleEvents(receiveOutput: { _ in seen += 1 })
            .delay(for: .seconds(1), scheduler: time)
            .map { _ in box.total + 1 }
            .record()
        time.advance(by: .seconds(1))
        XCTAssertEqual(recorder.values, [1, 1])
        XCTAssertEqual(seen, 2)
    }
}
