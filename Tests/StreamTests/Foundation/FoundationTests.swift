import Foundation
import Stream
import StreamTesting
import Testing

@Suite struct FoundationTests {
    // This process has an async main, in which the main run loop never turns.
    @Test func theMainRunLoopWorksWithoutTurning() async {
        #expect(
            await Just(1).receive(on: RunLoop.main).delay(for: 0.001, scheduler: RunLoop.main).record().waitForValues(1)
                == [1])
        #expect(
            await Timer.publish(every: 0.002, on: .main, in: .common).autoconnect().prefix(2).record()
                .waitForCompletion() == .finished)
    }

    @Test func anotherRunLoopRunsItsOwnActions() async {
        let threads = Locked<[Bool]>([])
        await onThreads(1) { _ in
            let (loop, home) = (RunLoop.current, currentThread())
            let token = Timer.publish(every: 0.002, on: loop, in: .default).autoconnect()
                .receive(on: DispatchQueue.global()).receive(on: loop).prefix(3)
                .sink { _ in threads.append(currentThread() == home) }
            let deadline = Date(timeIntervalSinceNow: 60)
            while threads.value.count < 3, Date() < deadline {
                _ = loop.run(mode: .default, before: Date(timeIntervalSinceNow: 0.1))
            }
            token.cancel()
        }
        #expect(threads.value == [true, true, true])
    }

    @Test func aTimerRunsWhileAnyConnectionLasts() async {
        let timer = Timer.publish(every: 0.002, on: .main, in: .default)
        let (first, second) = (timer.prefix(3).record(), timer.prefix(3).record())
        let connections = [timer.connect(), timer.connect()]
        connections[0].cancel()
        connections[0].cancel()
        #expect(await first.waitForCompletion() == .finished)
        #expect(await second.waitForValues(3) == first.values)
        connections[1].cancel()
        for _ in 0..<2 { #expect(await timer.autoconnect().prefix(1).record().waitForValues(1).count == 1) }
    }

    @Test func anOperationQueueKeepsTime() async {
        let queue = OperationQueue()
        let recorder = RepeatingTimerPublisher(interval: 0.002, scheduler: queue).prefix(2).delay(
            for: 0.001, scheduler: queue
        ).record()
        #expect(await recorder.waitForValues(2).count == 2)
    }

    @Test func notificationsAreFilteredByNameAndSender() {
        let (center, name, sender) = (NotificationCenter(), Notification.Name("ping"), NSObject())
        let (all, one) = (center.publisher(for: name).record(), center.publisher(for: name, object: sender).record())
        center.post(name: name, object: sender)
        center.post(name: name, object: NSObject())
        center.post(name: Notification.Name("other"), object: sender)
        all.cancel()
        center.post(name: name, object: sender)
        #expect(all.values.count == 2 && one.values.count == 2)
    }
}
