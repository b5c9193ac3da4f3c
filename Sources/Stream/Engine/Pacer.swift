import Synchronization

/// Passes demand to the sides of a join so that neither kind of side goes wrong.
///
/// A side that produces on request, like a sequence, would run without end if asked for everything. One that produces
/// by itself, like a subject, would drop values if asked for less. So each is asked for one window first. A side that
/// fills it inside the `request` call stays paced. Any other side runs free, and is passed all demand as it comes.
///
/// The lock guards all of its state.
@usableFromInline final class Pacer: @unchecked Sendable {
    private struct Side {
        let inlet: Inlet
        var owed: Subscribers.Demand = .none
        var arrivals: Int = 0
        var isSubscribed: Bool = false
        var isFree: Bool = false
    }

    @inlinable static var window: Int { 32 }

    private let lock: Lock = Lock()
    private let request: (Subscribers.Demand, Inlet) -> Void
    private let wantsMore: (_ arrivals: Int) -> Bool
    @usableFromInline let pacedCount: Atomic<Int> = Atomic(0)
    @exclusivity(unchecked) private var sides: [Side] = []
    @exclusivity(unchecked) private var pumpingThread: UInt?
    @exclusivity(unchecked) private var askedSide: Int?
    @exclusivity(unchecked) private var mustPumpAgain: Bool = false

    /// `wantsMore` says, under the lock, whether a paced side that has sent so many values may have another window.
    @usableFromInline init(
        request: @escaping (Subscribers.Demand, Inlet) -> Void, wantsMore: @escaping (_ arrivals: Int) -> Bool
    ) {
        self.request = request
        self.wantsMore = wantsMore
    }

    @inlinable var hasPacedSides: Bool { pacedCount.load(ordering: .relaxed) > 0 }

    /// Returns the index of the new side.
    @usableFromInline func addSide(_ inlet: Inlet) -> Int {
        lock.withLock {
            sides.append(Side(inlet: inlet))
            return pacedCount.add(1, ordering: .relaxed).oldValue
        }
    }

    /// Owes every side `demand` more. With `freeingAll`, pacing ends for good.
    @usableFromInline func add(_ demand: Subscribers.Demand, freeingAll: Bool = false) {
        let free: [Inlet] = lock.withLock {
            sides.indices.compactMap { index in
                sides[index].owed += demand
                guard freeingAll || sides[index].isFree else { return nil }
                _ = setFree(index)
                return sides[index].inlet
            }
        }
        for inlet in free { request(demand, inlet) }
        pump()
    }

    /// Offers a side its first window, now that it can answer.
    @usableFromInline func noteSubscription(of index: Int) {
        lock.withLock { sides[index].isSubscribed = true }
        pumpPacedSides(startingWith: index)
    }

    /// Counts a value. Returns nil if it answers a window, and otherwise the demand that its side is owed.
    @inlinable func noteValue(from index: Int) -> Subscribers.Demand? {
        hasPacedSides ? countValue(from: index) : Subscribers.Demand.none
    }

    /// Gives out windows for as long as any side wants one. Only one thread does so at a time, in a flat loop.
    @inlinable func pump() {
        if hasPacedSides { pumpPacedSides() }
    }

    @usableFromInline func countValue(from index: Int) -> Subscribers.Demand? {
        lock.withLock {
            guard askedSide == index, pumpingThread == currentThread() else { return setFree(index) }
            sides[index].arrivals += 1
            return nil
        }
    }

    @usableFromInline func pumpPacedSides(startingWith first: Int? = nil) {
        let count: Int? = lock.withLock {
            mustPumpAgain = pumpingThread != nil
            guard pumpingThread == nil else { return nil }
            pumpingThread = currentThread()
            return sides.count
        }
        guard let count else { return }
        var indices: Range<Int> = first.map { $0..<$0 + 1 } ?? 0..<count
        var isDone: Bool = false
        while !isDone {
            var hasOffered: Bool = false
            for index in indices where offerWindow(to: index) { hasOffered = true }
            if hasOffered { continue }
            indices = 0..<count
            isDone = lock.withLock {
                if !mustPumpAgain { pumpingThread = nil }
                mustPumpAgain = false
                return pumpingThread == nil
            }
        }
    }

    /// Returns whether the side wanted one.
    private func offerWindow(to index: Int) -> Bool {
        let offer: (inlet: Inlet, size: Int, arrivals: Int)? = lock.withLock {
            let side: Side = sides[index]
            guard side.isSubscribed, !side.isFree, side.owed != .none, !side.inlet.isClosed, wantsMore(side.arrivals)
            else { return nil }
            let size: Int = min(side.owed.max ?? .max, Self.window)
            sides[index].owed -= size
            askedSide = index
            return (side.inlet, size, side.arrivals)
        }
        guard let offer else { return false }
        offer.inlet.request(.max(offer.size))
        let rest: Subscribers.Demand = lock.withLock {
            askedSide = nil
            return sides[index].arrivals - offer.arrivals < offer.size ? setFree(index) : .none
        }
        request(rest, offer.inlet)
        return true
    }

    /// Returns the demand that the side was owed.
    private func setFree(_ index: Int) -> Subscribers.Demand {
        if !sides[index].isFree { pacedCount.subtract(1, ordering: .relaxed) }
        sides[index].isFree = true
        defer { sides[index].owed = .none }
        return sides[index].owed
    }
}
