import Synchronization

/// What a receipt answers to.
@usableFromInline class Issuer: @unchecked Sendable {
    /// Hears, once, that a receipt has been signed. It is a closure, so that it is specialized.
    fileprivate let didSign: (Issuer, _ number: Int) -> Void

    @usableFromInline init(didSign: @escaping (Issuer, Int) -> Void) {
        self.didSign = didSign
        Self.hasBeenUsed.store(true, ordering: .relaxed)
    }

    /// Whether the stream was cut off, so that a copy which is released may not have been dealt with.
    var isCancelled: Bool { false }

    /// Hears, once, that a receipt can no longer be signed.
    func didLose(_ number: Int) {}
}

/// What the copies of one delivery share. Its release tells that the last of them is gone.
///
/// Splits may be nested to any depth, so the way up from a part is a loop, which also lets go of each whole.
@usableFromInline final class Receipt: Sendable {
    @usableFromInline let number: Int
    @usableFromInline let issuer: Issuer
    @usableFromInline let isExcused: Atomic<Bool>
    @usableFromInline let isSigned: Atomic<Bool>
    @usableFromInline let isLost: Atomic<Bool>

    @inlinable @inline(__always) init(_ number: Int, from issuer: Issuer) {
        self.number = number
        self.issuer = issuer
        isExcused = Atomic(false)
        isSigned = Atomic(false)
        isLost = Atomic(false)
    }

    deinit {
        guard !isSigned.load(ordering: .relaxed) else { return }
        if isExcused.load(ordering: .relaxed), !issuer.isCancelled { return sign() }
        var whole = loseOwn()
        while let next = whole { whole = next.loseOwn() }
    }

    @usableFromInline func sign() {
        var whole = signOwn()
        while let next = whole { whole = next.signOwn() }
    }

    /// Returns the whole, if this was its last part.
    private func signOwn() -> Receipt? {
        guard !isSigned.exchange(true, ordering: .relaxed) else { return nil }
        if let split { return split.signPart() }
        issuer.didSign(issuer, number)
        return nil
    }

    /// Returns the whole, which is lost with it.
    private func loseOwn() -> Receipt? {
        guard !isSigned.load(ordering: .relaxed), !isLost.exchange(true, ordering: .relaxed) else { return nil }
        if let split { return split.takeWhole() }
        issuer.didLose(number)
        return nil
    }

    fileprivate var split: SplitReceipt? {
        type(of: issuer) == SplitReceipt.self ? own(issuer, as: SplitReceipt.self) : nil
    }
}

/// Holds a receipt until those of all its parts are signed, or one is lost.
@usableFromInline final class SplitReceipt: Issuer, @unchecked Sendable {
    private let whole: Locked<Receipt?>
    private let ledger: Issuer
    private let unsigned: Atomic<Int>

    @usableFromInline init(_ whole: Receipt, into count: Int) {
        self.whole = Locked(whole)
        ledger = whole.split?.ledger ?? whole.issuer
        unsigned = Atomic(count)
        super.init { _, _ in }
    }

    override var isCancelled: Bool { ledger.isCancelled }

    fileprivate func signPart() -> Receipt? {
        unsigned.subtract(1, ordering: .acquiringAndReleasing).newValue == 0 ? takeWhole() : nil
    }

    fileprivate func takeWhole() -> Receipt? { whole.exchange(nil) }
}
