import Dispatch
import Stream

/// Plays one scenario against one publisher.
final class Trial: Sendable {
    /// The publisher is meant to be its only owner, so that its `deinit` shows the release.
    private final class Probe<Input, Failure: Error>: Subscriber {
        let trial: Trial

        init(_ trial: Trial) {
            self.trial = trial
        }

        deinit { trial.isProbeReleased.exchange(true) }

        func receive(subscription: any Subscription) {
            guard trial.state.withLock({ $0.noteSubscription(subscription) }) else { return }
            for action in trial.scenario.inSubscription { trial.perform(action) }
        }

        func receive(_ input: Input) -> Subscribers.Demand {
            var marker: Int = 0
            let stack: UInt = withUnsafeMutablePointer(to: &marker) { UInt(bitPattern: $0) }
            let mayGoOn: Bool = trial.state.withLock { $0.beginValue(thread: currentThread(), stack: stack) }
            for action in mayGoOn ? trial.scenario.inEachValue : [.cancel] { trial.perform(action) }
            let returned: Subscribers.Demand = trial.scenario.returnedDemand
            trial.state.withLock { log in
                if returned != .none { log.noteRequest(returned) }
                log.endDelivery()
            }
            return returned
        }

        func receive(completion: Subscribers.Completion<Failure>) {
            trial.state.withLock { log in
                log.beginCompletion()
                log.endDelivery()
            }
        }
    }

    private let scenario: Scenario
    private let patience: Duration
    private let state: Locked<SignalLog>
    private let isProbeReleased = Locked<Bool>(false)
    private let runningThreads = Locked<Int>(0)

    init(_ scenario: Scenario, patience: Duration) {
        self.scenario = scenario
        self.patience = patience
        state = Locked(SignalLog(scenario: scenario))
    }

    var log: SignalLog { state.withLock { $0 } }

    func run<P: Publisher>(_ publisher: P, advance: () -> Void, isolation: isolated (any Actor)? = #isolation) async {
        publisher.subscribe(Probe<P.Output, P.Failure>(self))
        var isSatisfied: Bool = await settle(advance: advance)
        for action in scenario.later where isSatisfied {
            perform(action)
            isSatisfied = await settle(advance: advance)
        }
        guard isSatisfied else { return log.subscription?.cancel() ?? () }
        if await !wait(advance: advance, until: { isProbeReleased.withLock { $0 } }) {
            state.withLock {
                $0.report(
                    .release, "the subscriber was still held after the \($0.isCompleted ? "completion" : "cancel")")
            }
        }
        withExtendedLifetime(publisher) {}
    }

    /// Waits for what is due, and then a moment longer for what is not. Returns false if something fails to come.
    private func settle(advance: () -> Void, isolation: isolated (any Actor)? = #isolation) async -> Bool {
        guard await wait(advance: advance, until: { runningThreads.withLock { $0 == 0 } && log.isSatisfied }) else {
            state.withLock { log in
                guard log.subscription != nil else { return log.report(.signalOrder, "no subscription came") }
                log.report(
                    scenario.rule,
                    "the stream stalled after \(log.valueCount) of \(scenario.count) values, with a demand of \(log.requested)"
                )
            }
            return false
        }
        await pause()
        advance()
        return true
    }

    /// Patience runs only while nothing happens, and is counted in pauses, so that a busy machine does not use it up.
    private func wait(advance: () -> Void, isolation: isolated (any Actor)? = #isolation, until isDone: () -> Bool)
        async -> Bool
    {
        var idle: Duration = .zero
        var seen: Int = log.eventCount
        while !isDone() {
            advance()
            if log.eventCount != seen {
                (seen, idle) = (log.eventCount, .zero)
            } else if idle < patience {
                await pause()
                idle += .milliseconds(1)
            } else {
                return isDone()
            }
        }
        return true
    }

    /// Not `Task.sleep`, which would return at once in a cancelled task.
    private func pause(isolation: isolated (any Actor)? = #isolation) async {
        await withCheckedContinuation { continuation in
            DispatchQueue.global().asyncAfter(deadline: .now() + .milliseconds(1)) { continuation.resume() }
        }
    }

    private func perform(_ action: Scenario.Action, isRacing: Bool = false) {
        let subscription: (any Subscription)? = state.withLock { $0.subscription }
        switch action {
        case .request(let demand):
            state.withLock { $0.noteRequest(demand) }
            subscription?.request(demand)
        case .cancel:
            subscription?.cancel()
            state.withLock { $0.noteCancel(isRacing: isRacing) }
        case .requestFromThreads(let count):
            for _ in 0..<4 { onAnotherThread { for _ in 0..<count / 4 { self.perform(.request(.max(1))) } } }
        case .cancelFromThreads:
            onAnotherThread { self.perform(.request(.unlimited)) }
            for _ in 0..<2 { onAnotherThread { self.perform(.cancel, isRacing: true) } }
        }
    }

    private func onAnotherThread(_ work: @escaping @Sendable () -> Void) {
        runningThreads.withLock { $0 += 1 }
        DispatchQueue(label: "PublisherVerifier").async {
            work()
            self.runningThreads.withLock { $0 -= 1 }
        }
    }
}
