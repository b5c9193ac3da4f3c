// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation
// Stands in for the few parts of Core Location that the manual uses. Nothing here can run.

@_exported import AppleFoundation

open class CLLocation: NSObject, @unchecked Sendable {}

// The real methods are optional, which Linux cannot express.
public protocol CLLocationManagerDelegate: NSObjectProtocol {
    func locationManager(_ manager: CLLocationManager, didUpdateLocations locations: [CLLocation])
    func locationManager(_ manager: CLLocationManager, didFailWithError error: any Error)
}

open class CLLocationManager: NSObject {
    open weak var delegate: (any CLLocationManagerDelegate)?
    open func startUpdatingLocation() {}
    open func stopUpdatingLocation() {}
}
