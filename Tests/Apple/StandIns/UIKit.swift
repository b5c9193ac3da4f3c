// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation
// Stands in for the few parts of UIKit that the manual uses. Nothing here can run.

@_exported import AppleFoundation

@MainActor open class UIResponder: NSObject {
    public static let keyboardWillShowNotification = Notification.Name("keyboardWillShow")
    public static let keyboardWillHideNotification = Notification.Name("keyboardWillHide")
    public static let keyboardFrameEndUserInfoKey: String = "keyboardFrameEnd"
}

@MainActor open class UIAction: NSObject {
    public init(title: String = "", handler: @escaping @MainActor (UIAction) -> Void) {}
}

@MainActor open class UIControl: UIResponder {
    public struct Event: OptionSet, Sendable {
        public let rawValue: UInt
        public init(rawValue: UInt) { self.rawValue = rawValue }
        public static var touchUpInside: Event { fatalError() }
    }

    open func addAction(_ action: UIAction, for controlEvents: Event) {}
    open func removeAction(_ action: UIAction, for controlEvents: Event) {}
}
