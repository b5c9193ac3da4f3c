import Foundation
import Observation
import Stream
import StreamTesting
import Testing

@Suite struct LifetimeTests {
    @Observable final class Model: @unchecked Sendable {
        var level = 0
    }

    /// Runs everything at once, and tells when its last copy is released.
    struct WatchedScheduler: Scheduler {
        typealias Time = ImmediateScheduler.SchedulerTimeType

        let token: Token
        var now: Time { ImmediateScheduler.shared.now }
        var minimumTolerance: Time.Stride { .zero }

        func schedule(options: Never?, _ action: @escaping () -> Void) { action() }
        func schedule(after date: Time, tolerance: Time.Stride, options: Never?, _ action: @escaping () -> Void) {
            action()
        }
        func schedule(
            after date: Time, interval: Time.Stride, tolerance: Time.Stride, options: Never?,
            _ action: @escaping () -> Void
        ) -> any Cancellable { AnyCancellable {} }
    }

    @Test func aCancelledTokenDoesNotKeepTheStepsUpstream() {
        let (subject, stop, isFreed) = (IntSubject(), IntSubject(), Locked(false))
        let token = subject.receive(on: WatchedScheduler(token: Token { isFreed.exchange(true) }))
            .prefix(untilOutputFrom: stop).sink { _ in
            } receiveValue: { _ in
            }
        token.cancel()
        #expect(isFreed.value)
        withExtendedLifetime(token) {}
    }

    @Test func aReplacedInnerPublisherIsReleasedOutsideAnyLock() {
        let (outer, inner) = (PassthroughSubject<Ints, Boom>(), IntSubject())
        let (recorder, isFreed) = (outer.switchToLatest().record(), Locked(false))
        func sendScheduledInner() {
            let token = Token {
                recorder.cancel()
                isFreed.exchange(true)
            }
            outer.send(inner.receive(on: WatchedScheduler(token: token)).eraseToAnyPublisher())
        }
        sendScheduledInner()
        outer.send(inner.eraseToAnyPublisher())
        inner.send(1)
        #expect(isFreed.value && recorder.values == [])
    }

    @Test func aSubscriptionKeepsItsSubjectUntilItIsCancelled() {
        func check<S: Subject<Int, Never>>(_ make: () -> S) {
            weak var subject: S?
            let recorder = { (strong: S) in
                subject = strong
                return strong.record()
            }(make())
            subject?.send(1)
            #expect(recorder.values.last == 1)
            recorder.cancel()
            #expect(subject == nil)
        }
        check { PassthroughSubject() }
        check { CurrentValueSubject(0) }
        check { ReplaySubject(bufferSize: 2) }
    }

    @Test(arguments: Joint.all + sharing) func aCancelledSubscriptionIsFreed(_ joint: Joint) async {
        let (a, b) = (IntSubject(), IntSubject())
        weak var subscription: AnyObject?
        do {
            let received = Locked<AnyObject?>(nil)
            let token = joint.make(Ints(a), Ints(b), DispatchQueue(label: "lifetime"))
                .handleEvents(receiveSubscription: { received.exchange($0 as AnyObject) })
                .sink(receiveCompletion: { _ in }, receiveValue: { _ in })
            subscription = received.exchange(nil)
            for subject in [a, b] { subject.send(1) }
            token.cancel()
        }
        #expect(await eventually { subscription == nil })
        withExtendedLifetime((a, b)) {}
    }

    private static let sharing = [
        Joint("broadcast that has started") { a, _, _ in a.broadcast(subscribers: 1) },
        Joint("broadcast that is short of subscribers") { a, _, _ in a.broadcast(subscribers: 2) },
        Joint("groups") { a, _, _ in a.grouped { $0 }.map { $0.key } },
    ]

    @Test func aNestedSendBeforeTheFinishIsTheValue() {
        let subject = CurrentValueSubject<Int, Never>(0)
        let token = subject.sink { value in
            guard value == 1 else { return }
            subject.send(2)
            subject.send(completion: .finished)
        }
        subject.value = 1
        #expect(subject.value == 2)
        token.cancel()
    }

    @Test func aBagDropsItsFinishedSinks() {
        let bag = CancellableBag()
        weak var first: AnyCancellable?
        for index in 0..<1000 {
            let token = Just(index).sink { _ in }
            if index == 0 { first = token }
            token.store(in: bag)
        }
        #expect(first == nil)
        withExtendedLifetime(bag) {}
    }

    @Test @MainActor func aCancelledObservationReleasesWhatItCaptured() async {
        let (model, isFreed) = (Model(), Locked(false))
        do {
            let recorder = ObservationPublisher { [token = Token { isFreed.exchange(true) }] in
                withExtendedLifetime(token) { model.level }
            }.record()
            await recorder.waitForValues(1)
            recorder.cancel()
        }
        #expect(await eventually { isFreed.value })
        withExtendedLifetime(model) {}
    }

    /// In a process of its own, since nothing can stop the timer.
    @Test func aTimerTicksOnOnceItsConnectionIsReleased() async {
        await #expect(processExitsWith: .success) {
            let timer = Timer.publish(every: 0.001, on: .main, in: .common)
            let recorder = timer.record()
            let connection = Locked<(any Cancellable)?>(timer.connect())
            connection.exchange(nil)
            #expect(await recorder.waitForValues(3).count >= 3)
        }
    }
}
