// swift-tools-version: 6.3
import PackageDescription

let package: Package = Package(
    name: "Stream",
    // `Synchronization.Atomic` and the typed failures of `AsyncSequence` set these minimums.
    platforms: [.macOS(.v15), .iOS(.v18), .tvOS(.v18), .watchOS(.v11), .visionOS(.v2)],
    products: [
        .library(name: "Stream", targets: ["Stream"]),
        .library(name: "StreamTesting", targets: ["StreamTesting"]),
    ],
    targets: [
        .target(name: "Stream"),
        .target(name: "StreamTesting", dependencies: ["Stream"]),
    ],
    swiftLanguageModes: [.v6]
)
