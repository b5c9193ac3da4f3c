extension Outlet {
    /// Subscribes to `upstream` through `inlet`, one of this outlet's, and asks for `demand` once that is possible.
    ///
    /// Open the outlet first, or from `onSubscription`. An upstream such as `share()` starts as soon as it has handed over
    /// its subscription, and drops whatever has not been requested by then.
    @inlinable func connect<Upstream: Publisher>(
        _ upstream: Upstream, through inlet: Inlet, demand: Subscribers.Demand = .none,
        onSubscription: (() -> Void)? = nil, onValue: @escaping (Upstream.Output) -> Subscribers.Demand,
        onCompletion: @escaping (Subscribers.Completion<Upstream.Failure>) -> Void
    ) {
        guard !inlet.isClosed else { return }
        upstream.subscribe(
            InletSubscriber(
                inlet,
                onSubscription: {
                    self.request(demand, from: inlet)
                    onSubscription?()
                }, onValue: onValue,
                onCompletion: onCompletion))
    }

    /// Opens with one upstream, which is asked for whatever the subscriber asks for.
    @inlinable func open<Upstream: Publisher>(
        forwardingDemandTo upstream: Upstream, onValue: @escaping (Upstream.Output) -> Subscribers.Demand,
        onCompletion: @escaping (Subscribers.Completion<Upstream.Failure>) -> Void
    ) {
        let inlet: Inlet = inlets.add()
        let hasOpened: Locked<Bool> = Locked(false)
        let openOnce: () -> Void = { if !hasOpened.exchange(true) { self.open { self.request($0, from: inlet) } } }
        connect(upstream, through: inlet, onSubscription: openOnce, onValue: onValue, onCompletion: onCompletion)
        // The upstream may be slow to subscribe, and the subscriber must be able to cancel meanwhile.
        openOnce()
    }

    /// Opens with one upstream, which is asked for everything once the subscriber has its subscription.
    @inlinable func open<Upstream: Publisher>(
        consuming upstream: Upstream, onValue: @escaping (Upstream.Output) -> Void,
        onCompletion: @escaping (Subscribers.Completion<Upstream.Failure>) -> Void
    ) {
        open()
        connect(upstream, through: inlets.add(), demand: .unlimited) { value in
            onValue(value)
            return .none
        } onCompletion: {
            onCompletion($0)
        }
    }

    /// Requests one value now or, if more than a window of values waits for demand, when the next of them is delivered.
    @inlinable func requestOneInStep(from inlet: Inlet) {
        let isSlowed: Bool = withTurn {
            guard surplus > slowedUpstreams.count + Pacer.window else { return false }
            slowedUpstreams.append(inlet)
            return true
        }
        if !isSlowed { inlet.request(.max(1)) }
    }

    /// Requests from an upstream that sends to this outlet.
    ///
    /// Inside a turn, whatever the upstream sends can only be held, and an endless sequence would never stop. So it is
    /// asked for one window first. If it fills that at once, the rest of the request waits for the turn to end.
    @usableFromInline func request(_ demand: Subscribers.Demand, from inlet: Inlet) {
        guard demand > Pacer.window, gate.isHeldByCurrentThread else { return inlet.request(demand) }
        let turnsBefore: Int = borrowedTurns
        inlet.request(.max(Pacer.window))
        guard borrowedTurns &- turnsBefore >= Pacer.window else { return inlet.request(demand - Pacer.window) }
        laterRequests.append((inlet, demand - Pacer.window))
        needsDrain = true
    }
}
