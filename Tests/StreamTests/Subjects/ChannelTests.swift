import Stream
import StreamTesting
import Testing

@Suite struct ChannelTests {
    typealias Channel = ChannelPublisher<Int, Boom>

    /// Returns once the sender is suspended, since it shares this actor and nothing else suspends it.
    @MainActor func startSending(_ value: Int, to channel: Channel) async -> Task<Void, any Error> {
        var sender: Task<Void, any Error>?
        await withCheckedContinuation { started in
            sender = Task {
                started.resume()
                try await channel.send(value)
            }
        }
        return sender!
    }

    @Test @MainActor func aSenderWaitsForRoomAndValuesKeepTheirOrder() async throws {
        let channel = Channel(bufferSize: 1)
        try await channel.send(1)
        let senders = [await startSending(2, to: channel), await startSending(3, to: channel)]
        let recorder = channel.record(demand: .max(1))
        try await senders[0].value
        #expect(recorder.values == [1])
        recorder.request(.max(1))
        try await senders[1].value
        channel.send(completion: .failure(Boom()))
        #expect(recorder.events == [.value(1), .value(2)])
        recorder.request(.max(1))
        #expect(recorder.values == [1, 2, 3] && recorder.error == Boom() && channel.record().error == Boom())
    }

    @Test @MainActor func sendersOnOneActorWaitInTheOrderInWhichTheySent() async throws {
        for _ in 0..<100 {
            let channel = Channel(bufferSize: 0)
            var senders: [Task<Void, any Error>] = []
            for value in 0..<20 { senders.append(await startSending(value, to: channel)) }
            let recorder = channel.record()
            for sender in senders { try await sender.value }
            try #require(recorder.values == Array(0..<20))
        }
    }

    @Test @MainActor func aCancelledSenderWakesAndItsValueIsNotDelivered() async throws {
        let channel = Channel(bufferSize: 0)
        let (cancelled, kept) = (await startSending(1, to: channel), await startSending(2, to: channel))
        cancelled.cancel()
        await #expect(throws: CancellationError.self) { try await cancelled.value }
        let recorder = channel.record()
        try await kept.value
        #expect(recorder.values == [2])
    }

    @Test @MainActor func aValueThatCanNeverBeDeliveredThrows() async throws {
        let channel = Channel(bufferSize: 1)
        try await channel.send(1)
        let waiting = await startSending(2, to: channel)
        channel.send(completion: .finished)
        await #expect(throws: Channel.ClosedError.self) { try await waiting.value }
        await #expect(throws: Channel.ClosedError.self) { try await channel.send(3) }
        let idle = channel.record(demand: .none)
        #expect(channel.record().events == [.value(1), .completion(.finished)] && idle.isFinished)
    }

    @Test func subscribersTakeTurnsAndALeaverTakesNothing() async throws {
        let channel = Channel(bufferSize: 4)
        let (a, b) = (channel.record(), channel.prefix(2).record())
        for value in 1...7 { try await channel.send(value) }
        #expect(a.values == [1, 3, 5, 6, 7] && b.values == [2, 4])
    }

    @Test(arguments: [0, 3]) func racingSendersLoseAndRepeatNothing(bufferSize: Int) async throws {
        let channel = Channel(bufferSize: bufferSize)
        let workers = (0..<3).map { _ in channel.asyncMap { $0 }.record() }
        let sent = await withTaskGroup(of: Int?.self) { group in
            for value in 0..<600 {
                group.addTask {
                    let sender = Task { try await channel.send(value) }
                    if value.isMultiple(of: 3) { sender.cancel() }
                    return (try? await sender.value).map { value }
                }
            }
            return await group.reduce(into: [Int]()) { if let value = $1 { $0.append(value) } }
        }
        channel.send(completion: .finished)
        for worker in workers { await worker.waitForCompletion() }
        #expect(workers.flatMap(\.values).sorted() == sent.sorted() && sent.count >= 400)
    }
}
