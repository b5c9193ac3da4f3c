import Synchronization

/// How long a subject's members have stayed the same. Copying them pays only once they outlast a value.
@usableFromInline @frozen enum AudienceStability: UInt8, AtomicRepresentable, Sendable {
    case changed, steady, copied
}

extension Broadcaster {
    /// Sends without the regulars, and makes them if the members have not changed since the last value.
    @inlinable @inline(never) func admitAndDeliver(_ value: Output) {
        guard historyLimit == 0 else { return deliver(value, to: admit(value)) }
        lock.lock()
        let audience: Audience = members
        let isSteady: Bool = stability.load(ordering: .relaxed) != .changed
        stability.store(isSteady ? .copied : .steady, ordering: .relaxed)
        lock.unlock()
        if isSteady { makeRegulars(of: audience) }
        deliver(value, to: audience)
    }

    /// Runs `change` under the lock, and has the regulars dropped, so that they keep no cancelled subscriber alive.
    @inlinable @inline(__always) func changeMembers<Result>(_ change: () -> Result) -> Result {
        lock.lock()
        let result: Result = change()
        let previous: AudienceStability = stability.exchange(.changed, ordering: .relaxed)
        lock.unlock()
        if previous == .copied, gate.enterOrNudge() { drainAndLeave() }
        return result
    }

    @usableFromInline func makeRegulars(of audience: Audience) {
        dropRegulars()
        let present: [Member] = audience.compactMap { $0 }
        regulars = .allocate(capacity: present.count)
        _ = regulars.initialize(fromContentsOf: present)
    }

    func dropRegulars() {
        let stale: UnsafeMutableBufferPointer<Member> = regulars
        regulars = UnsafeMutableBufferPointer(start: nil, count: 0)
        stale.deinitialize().deallocate()
    }

}
