/// `object` as the subclass that it was made as.
///
/// It is for a closure that was made together with its object and is only ever given that one. Such a closure captures
/// nothing, and is specialized where an overridden method of a generic class is not. A debug build checks the class.
@_transparent @usableFromInline func own<Subclass: AnyObject>(_ object: AnyObject, as type: Subclass.Type) -> Subclass {
    unsafeDowncast(object, to: type)
}

/// `value`, if its type is the class `Base` or a subclass. It is far cheaper than casting the value.
@inlinable @inline(__always) func instance<Value, Base>(_ value: Value, of base: Base.Type) -> Base? {
    Value.self == Base.self || Value.self is Base.Type ? unsafeBitCast(value, to: Base.self) : nil
}

/// A reference from a list that keeps each member alive once, so that walking the list counts no references.
///
/// Whoever makes one calls `letGo` once, and then uses none of its copies.
@usableFromInline struct ListReference<Member: AnyObject> {
    @usableFromInline let reference: Unmanaged<Member>

    @inlinable init(keeping member: Member) {
        reference = .passRetained(member)
    }

    @inlinable var member: Member { reference.takeUnretainedValue() }

    @inlinable @inline(__always) func visit<Result>(_ body: (Member) -> Result) -> Result {
        reference._withUnsafeGuaranteedRef(body)
    }

    @inlinable func refers(to member: Member) -> Bool { visit { $0 === member } }

    @inlinable func letGo() { reference.release() }
}
