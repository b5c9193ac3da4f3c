import Stream
import StreamTesting
import Testing

@Suite struct AudienceTests {
    enum Ending: CaseIterable { case cancel, cancelInDelivery, finish, finishInDelivery }

    @Test(arguments: Ending.allCases, 0..<4) func anEndedSubscriberIsFreedAtOnce(ending: Ending, sends: Int) {
        let subject = IntSubject()
        let subscription = Locked<(any Subscription)?>(nil)
        let freed = Locked(0)
        subject.subscribe(
            AnySubscriber {
                subscription.exchange($0)
                $0.request(.unlimited)
            } receiveValue: { [token = Token { freed.increment() }] value in
                if value < 0 {
                    ending == .cancelInDelivery ? subscription.value?.cancel() : subject.send(completion: .finished)
                }
                return withExtendedLifetime(token) { .none }
            })
        for value in 0..<sends { subject.send(value) }
        #expect(freed.value == 0)
        switch ending {
        case .cancel: subscription.value?.cancel()
        case .finish: subject.send(completion: .finished)
        case .cancelInDelivery, .finishInDelivery: subject.send(-1)
        }
        #expect(freed.value == 1)
    }

    @Test(arguments: 0..<4) func aLaterSubscriberGetsTheNextValue(sends: Int) {
        let subject = IntSubject()
        let early = subject.record()
        for value in 0..<sends { subject.send(value) }
        let late = subject.record()
        for value in sends..<sends + 3 { subject.send(value) }
        #expect(early.values == Array(0..<sends + 3))
        #expect(late.values == Array(sends..<sends + 3))
    }
}
