import Foundation
import Stream
import StreamTesting
import XCTest

final class LegacyCodeTests: XCTestCase {
    final class Box {
        var total = 0
    }

    /// The sources are built with warnings as errors.
    func testAnOperatorCanBePassedAsAFunction() {
        XCTAssertEqual([1, 2].publisher.reduce(0, +).record().values, [3])
        XCTAssertEqual([1, 2].publisher.scan(0, +).record().values, [1, 3])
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
