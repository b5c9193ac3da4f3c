import Observation

/// Makes a field count as an observed property, whatever holds it.
final class FieldTracking: Observable, Sendable {
    private let registrar = ObservationRegistrar()

    /// Stands for the value and all that follows from it, since a registrar tells properties apart by key path.
    private var state: Bool { true }

    func noteRead() { registrar.access(self, keyPath: \.state) }

    func noteChange(_ change: () -> Void) { registrar.withMutation(of: self, keyPath: \.state, change) }
}
