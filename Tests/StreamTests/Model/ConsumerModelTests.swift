import Stream
import StreamTesting
import Testing

/// Random chains between each kind of source and each slow consumer, checked for the values and for how far it reads ahead.
@Suite struct ConsumerModelTests {
    enum Origin: CaseIterable { case channel, asyncSequence, sharedChannel, subject }

    /// What one step may hold: a window of its own, and one of results.
    private static let slack = 2 * 32 + 8
    private static let steps =
        (Step.faithful + Step.queueing).filter { $0.name != "delay" } + [
            Step("receive(on:)") { $0.receive(on: $1) },
            Step("flatMap") { p, _ in p.flatMap { ints([$0]) } },
            Step("flatMap to Just") { p, _ in p.flatMap { Just($0) } },
        ]

    @Test func aSlowConsumerGetsEveryValueAndHoldsItsSourceBack() {
        for seed in ModelTests.firstSeed..<ModelTests.firstSeed + ModelTests.count / 20 {
            var random = SeededGenerator(state: seed)
            let origin = Origin.allCases.randomElement(using: &random)!
            let consumer = SlowConsumer.allCases.randomElement(using: &random)!
            var chain = (0..<Int.random(in: 0...3, using: &random)).map { _ in
                Self.steps.suffix(Bool.random(using: &random) ? 8 : .max).randomElement(using: &random)!
            }
            guard fault(origin, chain, consumer) != nil else { continue }
            while let smaller = chain.indices.map({ Array(chain[..<$0] + chain[($0 + 1)...]) }).first(where: {
                fault(origin, $0, consumer) != nil
            }) {
                chain = smaller
            }
            Issue.record(
                "seed \(seed): \(origin), \(chain.map(\.name)), \(consumer) \(fault(origin, chain, consumer) ?? "")")
            return
        }
    }

    @Test func aSlowConsumerGetsWhatASinkGetsBeforeAFailure() {
        let spreading = [
            Step("flatMap to several") { p, _ in p.flatMap { ints([$0, $0 + 1000, $0 + 2000]) } },
            Step("flatMap to one or several") { p, _ in
                p.flatMap { $0 % 2 == 0 ? ints($0..<$0 + 4) : Ints(Just($0).setFailureType(to: Boom.self)) }
            },
            Step("merge behind a sequence") { p, _ in ints(100..<150).merge(with: p) },
            Step("zip with a sequence") { p, _ in ints(0...).zip(p).map(\.1) },
            Step("several groups") { p, _ in p.grouped { $0 % 3 }.flatMap { $0 } },
        ]
        let others = Self.steps.filter { !$0.name.contains("retry") }
        for seed in ModelTests.firstSeed..<ModelTests.firstSeed + ModelTests.count / 20 {
            var random = SeededGenerator(state: seed)
            let consumer = SlowConsumer.allCases.randomElement(using: &random)!
            let chain = (0..<Int.random(in: 1...3, using: &random)).map { _ in
                (Bool.random(using: &random) ? spreading : others).randomElement(using: &random)!
            }
            var (slow, quick) = (outcome(of: chain, for: consumer), outcome(of: chain, for: nil))
            // These two may interleave their sources in any order, on which it depends what some later steps drop.
            if let first = chain.firstIndex(where: { ["merge behind a sequence", "several groups"].contains($0.name) })
            {
                if chain[first...].contains(where: { $0.name.contains(/ordered|removeDuplicates/) }) { continue }
                (slow, quick) = (slow.sorted(), quick.sorted())
            }
            guard slow != quick else { continue }
            Issue.record("seed \(seed): \(chain.map(\.name)), \(consumer) got \(slow), and a sink \(quick)")
            return
        }
    }

    /// The values of a subject that sends a few and fails, and then whether the failure came.
    private func outcome(of chain: [Step], for consumer: SlowConsumer?) -> [String] {
        let (time, subject, recorder) = (VirtualScheduler(), IntSubject(), Recorder<Int, Boom>())
        return time.runningTasks {
            let pipeline = chain.reduce(Ints(subject)) { $1.apply($0, time) }
            let token = consumer?.consume(pipeline, into: recorder, in: time)
            if consumer == nil { pipeline.subscribe(recorder) }
            defer { token?.cancel() }
            time.advance(by: .seconds(0.5))
            for value in 0..<5 { subject.send(value) }
            subject.send(completion: .failure(Boom()))
            time.advance(by: .seconds(10_000))
            return recorder.values.map(String.init) + ["\(recorder.completion.map { "\($0)" } ?? "hung")"]
        }
    }

    private func fault(_ origin: Origin, _ chain: [Step], _ consumer: SlowConsumer) -> String? {
        let fanOutCount =
            chain.count { ["grouped", "broadcast"].contains($0.name) } + (origin == .sharedChannel ? 1 : 0)
        let limit = Self.slack * (chain.count + 1) + 256 * fanOutCount
        let (time, subject, recorder) = (VirtualScheduler(), IntSubject(), Recorder<Int, Boom>())
        let (count, lead) = (limit + 50, Locked(0))
        let consumed: @Sendable () -> Int = { recorder.values.count }
        func counting(_ source: some Publisher<Int, Boom>) -> Ints {
            Ints(
                source.handleEvents(receiveOutput: { value in
                    let ahead = value - consumed()
                    lead.withLock { $0 = max($0, ahead) }
                }))
        }
        let numbers = AsyncStream { continuation in
            for value in 0..<count { continuation.yield(value) }
            continuation.finish()
        }
        let source =
            switch origin {
            case .channel: counting(filledChannel(0..<count))
            case .asyncSequence: counting(numbers.publisher.setFailureType(to: Boom.self))
            case .sharedChannel: Ints(counting(filledChannel(0..<count)).share())
            case .subject: Ints(subject)
            }
        return time.runningTasks {
            let token = consumer.consume(chain.reduce(source) { $1.apply($0, time) }, into: recorder, in: time)
            defer { token.cancel() }
            time.advance(by: .seconds(0.5))
            for value in 0..<count { subject.send(value) }
            subject.send(completion: .finished)
            time.advance(by: .seconds(3 * count))
            guard recorder.values.sorted() == Array(0..<count), recorder.isFinished else {
                return "got \(recorder.values.count) of \(count), and \(recorder.isFinished ? "finished" : "hung")"
            }
            // What is shared cannot wait for a join, which may need more of it to go on.
            let isBounded = origin != .sharedChannel || !chain.contains { ["zip", "merge by time"].contains($0.name) }
            return isBounded && lead.value > limit ? "read \(lead.value) ahead" : nil
        }
    }
}
