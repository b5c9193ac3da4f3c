import Dispatch
import Foundation
import Stream
import Testing

/// Four threads build random pipelines over shared subjects, and send, request, cancel and complete at random.
///
/// It runs a few rounds here. `Tests/soak` keeps it going for minutes, under the sanitizers.
@Suite struct SoakTests {
    @Test func randomPipelinesKeepTheGuaranteesOnFourThreads() async {
        let environment = ProcessInfo.processInfo.environment
        let end = ContinuousClock.now + .seconds(environment["STREAM_SOAK_SECONDS"].flatMap { Int($0) } ?? 0)
        let first = environment["STREAM_SOAK_SEED"].flatMap { UInt64($0) } ?? 0
        var seed = first
        var deliveries = 0
        repeat {
            let round = SoakRound()
            await onThreads(4) { [seed] in round.drive(seed: seed &* 4 &+ UInt64($0)) }
            let isReleased = await eventually { round.living.value == 0 }
            guard isReleased, round.faults.value.isEmpty else {
                Issue.record("seed \(seed): \(round.living.value) subscribers were not freed; \(round.faults.value)")
                return
            }
            deliveries += round.deliveries.value
            seed += 1
        } while seed < first + 10 || ContinuousClock.now < end
        #expect(deliveries > 0)
        print("Soaked \(seed - first) rounds from seed \(first), with \(deliveries) deliveries.")
    }
}

private final class SoakRound: Sendable {
    let faults = Locked<[String]>([])
    let living = Locked(0)
    let deliveries = Locked(0)
    let subjects: [any Subject<Int, Boom> & Sendable] = [
        IntSubject(), IntSubject(), CurrentValueSubject<Int, Boom>(0), ReplaySubject<Int, Boom>(bufferSize: 2),
    ]
    private let queues = [DispatchQueue(label: "serial"), DispatchQueue(label: "concurrent", attributes: .concurrent)]
    private let probes = Locked<[Probe]>([])
    private let running = Locked(4)

    func drive(seed: UInt64) {
        var random = SeededGenerator(state: seed)
        for step in 0..<300 {
            let subject = subjects[.random(in: subjects.indices, using: &random)]
            let probe = probes.value.randomElement(using: &random)
            switch Int.random(in: 0..<1000, using: &random) {
            case 0..<40: subscribe(using: &random)
            case 40..<60: probe?.cancel()
            case 60..<200: probe?.request(.max(.random(in: 0..<5, using: &random)))
            case 200..<210: probe?.request(.unlimited)
            case 210..<213 where step > 200:
                subject.send(completion: Bool.random(using: &random) ? .finished : .failure(Boom()))
            default: subject.send(step)
            }
        }
        if running.increment(by: -1) == 0 { for probe in probes.exchange([]) { probe.cancel() } }
    }

    private func subscribe(using random: inout SeededGenerator) {
        let (publisher, text) = pipeline(depth: 3, using: &random)
        // Some subscribers send what they get to a subject, which makes re-entrant sends and cycles across threads.
        let echo = Int.random(in: 0..<3, using: &random) == 0 ? subjects.randomElement(using: &random) : nil
        let probe = Probe(round: self, name: text, echo: echo)
        probe.request(Bool.random(using: &random) ? .unlimited : .max(2))
        probes.append(probe)
        publisher.subscribe(probe)
    }

    private func pipeline(depth: Int, using random: inout SeededGenerator) -> (Ints, String) {
        guard depth > 0, Int.random(in: 0..<4, using: &random) > 0 else {
            let index = Int.random(in: 0...subjects.count, using: &random)
            return index < subjects.count
                ? (subjects[index].eraseToAnyPublisher(), "s\(index)") : (ints(0..<5), "0..<5")
        }
        let joint = Joint.all[.random(in: Joint.all.indices, using: &random)]
        let (first, second) = (pipeline(depth: depth - 1, using: &random), pipeline(depth: depth - 2, using: &random))
        let queue = queues[.random(in: queues.indices, using: &random)]
        return (joint.make(first.0, second.0, queue), "\(joint.testDescription)(\(first.1), \(second.1))")
    }
}

/// A subscriber that reports every broken guarantee that it can see.
private final class Probe: Subscriber, Sendable {
    private struct State {
        var subscription: (any Subscription)?
        var allowed = Subscribers.Demand.none
        var isSubscribed = false
        var isCancelled = false
        var isCompleted = false
        var isBusy = false
        var echoesLeft = 10
    }

    private let round: SoakRound
    private let name: String
    private let echo: (any Subject<Int, Boom> & Sendable)?
    private let state = Locked(State())

    init(round: SoakRound, name: String, echo: (any Subject<Int, Boom> & Sendable)?) {
        self.round = round
        self.name = name
        self.echo = echo
        round.living.increment()
    }

    deinit { round.living.increment(by: -1) }

    func request(_ demand: Subscribers.Demand) {
        state.withLock {
            $0.allowed += demand
            return $0.subscription
        }?.request(demand)
    }

    // The subscription is kept, so the probe is freed only if the pipeline lets go of it.
    func cancel() {
        state.withLock {
            $0.isCancelled = true
            return $0.subscription
        }?.cancel()
    }

    func receive(subscription: any Subscription) {
        let before = change {
            $0.subscription = subscription
            $0.isSubscribed = true
        }
        check(!before.isSubscribed, "a second subscription")
        if before.isCancelled { subscription.cancel() } else { subscription.request(before.allowed) }
    }

    func receive(_ input: Int) -> Subscribers.Demand {
        let before = change {
            $0.isBusy = true
            $0.allowed -= 1
            $0.echoesLeft -= 1
        }
        checkOrder(before)
        check(before.allowed > 0, "a value that was not requested")
        round.deliveries.increment()
        if before.echoesLeft > 0 { echo?.send(input % 1000) }
        let more = Subscribers.Demand.max(input & 1)
        change {
            $0.isBusy = false
            $0.allowed += more
        }
        return more
    }

    func receive(completion: Subscribers.Completion<Boom>) { checkOrder(change { $0.isCompleted = true }) }

    /// Returns the state as it was.
    @discardableResult private func change(_ body: (inout State) -> Void) -> State {
        state.withLock { state in
            defer { body(&state) }
            return state
        }
    }

    private func checkOrder(_ before: State) {
        check(before.isSubscribed, "a signal before the subscription")
        check(!before.isBusy, "a signal inside a delivery")
        check(!before.isCompleted, "a signal after the completion")
    }

    private func check(_ holds: Bool, _ fault: String) {
        if !holds { round.faults.append("\(fault) from \(name)") }
    }
}
