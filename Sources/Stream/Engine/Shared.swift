/// A constant for several closures to capture. A closure that captures one reference needs no allocation of its own.
@usableFromInline final class Shared<Value> {
    @usableFromInline let value: Value

    @inlinable init(_ value: Value) {
        self.value = value
    }
}
