// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation
// Stands in for the few parts of SwiftUI that the manual uses. Nothing here can run.

@_exported import AppleFoundation
import Combine

@MainActor @preconcurrency public protocol View {
    associatedtype Body: View
    var body: Body { get }
}

extension Never: View {
    public var body: Never { fatalError() }
}

public struct Text: View {
    public init(_ content: String) {}
    public var body: Never { fatalError() }
}

extension View {
    public func onReceive<P: Publisher>(_ publisher: P, perform action: @escaping (P.Output) -> Void) -> some View
    where P.Failure == Never { self }
}
