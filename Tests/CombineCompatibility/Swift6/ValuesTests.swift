import Stream
import XCTest

/// Each of these reductions crashes the compiler if it is the standard library's.
final class ValuesTests: XCTestCase {
    private struct Broken: Error {}

    private let numbers = [2, 3, 1].publisher.setFailureType(to: Broken.self)

    func testValuesWithAnErrorTypeOfTheirOwnCanBeReduced() async throws {
        let values = numbers.values
        let found = [
            try? await values.first { $0 > 2 }, try await values.reduce(0, +), try await values.min(),
            try await values.max(), try await values.min { $0 > $1 }, try await values.max { $0 % 2 < $1 % 2 },
            try await values.reduce(into: []) { $0.append($1) }.count, try await values.first { $0 > 3 },
        ]
        XCTAssertEqual(found, [3, 6, 1, 3, 3, 3, 3, nil])
        let answers = [
            try await values.contains(1), try await values.contains { $0 > 3 }, try await values.allSatisfy { $0 > 0 },
            try await values.allSatisfy { $0 > 1 },
        ]
        XCTAssertEqual(answers, [true, false, true, false])
    }

    func testSoCanSequencesMadeFromThem() async throws {
        let made = numbers.values.map { $0 * 2 }.compactMap { $0 }.filter { $0 > 0 }.dropFirst().drop { $0 > 9 }
        let total = try await made.prefix(5).prefix { $0 > 0 }.flatMap { Just($0).values }.reduce(0, +)
        XCTAssertEqual(total, 8)
    }

    func testAFailureOrAClosuresErrorIsThrown() async {
        let total = try? await numbers.append(Fail(error: Broken())).values.reduce(0, +)
        let first = try? await numbers.values.first { _ in throw CancellationError() }
        let unfailing = await AsyncThrowingPublisher(Just(1)).contains(1)
        XCTAssert(total == nil && first == nil && unfailing)
    }
}
