// A key path is interpreted at run time, at some 400 instructions for a read and 1,400 for a write. The optimizer turns a
// literal into a plain access only inside a closure that captures nothing else and is the literal's one user. A
// function that passes the literal on must be transparent, and must not keep it alive to its end.

/// A key path, as such a closure.
@usableFromInline struct PropertyReader<Root, Value> {
    @usableFromInline enum Answer {
        case value(Value)
        case keyPath(KeyPath<Root, Value>)
    }

    /// Without a root it gives the key path back, which therefore needs no second user.
    @usableFromInline let ask: (UnsafePointer<Root>?) -> Answer
    /// It is made beside the literal, so it stays a plain access wherever the publisher is subscribed to.
    @usableFromInline let read: (Root) -> Value

    @_transparent @usableFromInline init(_ keyPath: KeyPath<Root, Value>) {
        let ask: (UnsafePointer<Root>?) -> Answer = { root in
            if let root { .value(root.pointee[keyPath: keyPath]) } else { .keyPath(keyPath) }
        }
        self.ask = ask
        read = { root in
            guard case .value(let value) = _withUnprotectedUnsafePointer(to: root, ask) else {
                fatalError("A root gives a value")
            }
            return value
        }
    }

    @inlinable var keyPath: KeyPath<Root, Value> {
        guard case .keyPath(let keyPath) = ask(nil) else { fatalError("A reader without a root gives its key path") }
        return keyPath
    }
}

/// A writable key path, as such a closure.
@usableFromInline struct PropertyWriter<Root, Value> {
    @usableFromInline let write: (Root, Value) -> Void

    @_transparent @usableFromInline init(_ keyPath: ReferenceWritableKeyPath<Root, Value>) {
        write = { $0[keyPath: keyPath] = $1 }
    }
}
