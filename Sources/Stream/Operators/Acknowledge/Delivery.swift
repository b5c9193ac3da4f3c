import Synchronization

/// A value from `acknowledged(maxInFlight:onUnacknowledged:commit:)`, with the means to say that it has been dealt with.
public struct Delivery<Value> {
    /// What was delivered.
    public let value: Value
    @usableFromInline let receipt: Receipt

    @inlinable @inline(__always) init(_ value: Value, receipt: Receipt) {
        self.value = value
        self.receipt = receipt
    }

    /// Says that the value has been dealt with, or is to be skipped.
    ///
    /// Call it from any thread, in any order and any number of times, also after the stream has ended. The commit may run
    /// before it returns.
    @inlinable public func acknowledge() { receipt.sign() }

    /// The same receipt with another value.
    @inlinable public func map<T, Failure>(_ transform: (Value) throws(Failure) -> T) throws(Failure) -> Delivery<T> {
        Delivery<T>(try transform(value), receipt: receipt)
    }

    /// A delivery for each part. This one is acknowledged when they all are, and at once if there is none.
    @inlinable public func split<Parts: Sequence, Failure>(_ parts: (Value) throws(Failure) -> Parts) throws(Failure)
        -> [Delivery<Parts.Element>]
    {
        let values = Array(try parts(value))
        if values.isEmpty { acknowledge() }
        let whole = SplitReceipt(receipt, into: values.count)
        return values.map { Delivery<Parts.Element>($0, receipt: Receipt(0, from: whole)) }
    }
}

extension Delivery: Sendable where Value: Sendable {}

/// What a receipt answers to.
@usableFromInline class Issuer: @unchecked Sendable {
    /// Hears, once, that a receipt has been signed. It is a closure, so that it is specialized.
    private let didSign: (Issuer, _ number: Int) -> Void

    @usableFromInline init(didSign: @escaping (Issuer, Int) -> Void) {
        self.didSign = didSign
        Cancellation.watch()
    }

    /// A function of its own borrows the closure, where inlined code would retain it.
    @usableFromInline @inline(never) final func countersign(_ number: Int) { didSign(self, number) }

    /// Hears, once, that a receipt can no longer be.
    @usableFromInline func didLose(_ number: Int) {}
}

/// What the copies of one delivery share. Its release tells that the last of them is gone.
@usableFromInline final class Receipt: Sendable {
    @usableFromInline let number: Int
    @usableFromInline let issuer: Issuer
    @usableFromInline let isSigned: Atomic<Bool>
    @usableFromInline let isLost: Atomic<Bool>

    @inlinable @inline(__always) init(_ number: Int, from issuer: Issuer) {
        self.number = number
        self.issuer = issuer
        isSigned = Atomic(false)
        isLost = Atomic(false)
    }

    deinit { lose() }

    @inlinable @inline(__always) func sign() {
        if !isSigned.exchange(true, ordering: .relaxed) { issuer.countersign(number) }
    }

    func lose() {
        if !isSigned.load(ordering: .relaxed), !isLost.exchange(true, ordering: .relaxed) { issuer.didLose(number) }
    }
}

/// Signs a receipt once those of all its parts are.
@usableFromInline final class SplitReceipt: Issuer, @unchecked Sendable {
    private let whole: Receipt
    private let unsigned: Atomic<Int>

    @usableFromInline init(_ whole: Receipt, into count: Int) {
        self.whole = whole
        unsigned = Atomic(count)
        super.init { issuer, _ in own(issuer, as: SplitReceipt.self).signPart() }
    }

    private func signPart() {
        if unsigned.subtract(1, ordering: .acquiringAndReleasing).newValue == 0 { whole.sign() }
    }

    @usableFromInline override func didLose(_ number: Int) { whole.lose() }
}
