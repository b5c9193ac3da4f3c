import Stream

/// An operator as a program would write it, which hands the subscription through.
struct PassingThrough: Publisher {
    typealias Output = Int
    typealias Failure = Boom

    let upstream: Ints

    func receive<S: Subscriber<Int, Boom>>(subscriber: S) {
        upstream.subscribe(
            AnySubscriber(
                receiveSubscription: subscriber.receive(subscription:), receiveValue: subscriber.receive(_:),
                receiveCompletion: subscriber.receive(completion:)))
    }
}

/// A source that can wait, with a subscription that the library did not make.
struct Counting: Publisher {
    typealias Output = Int
    typealias Failure = Boom

    let limit: Int

    func receive<S: Subscriber<Int, Boom>>(subscriber: S) {
        ints(0..<limit).subscribe(
            AnySubscriber(
                receiveSubscription: { subscriber.receive(subscription: Disguised(subscription: $0)) },
                receiveValue: subscriber.receive(_:), receiveCompletion: subscriber.receive(completion:)))
    }

    private struct Disguised: Subscription {
        let subscription: any Subscription

        var combineIdentifier: CombineIdentifier { subscription.combineIdentifier }

        func request(_ demand: Subscribers.Demand) { subscription.request(demand) }
        func cancel() { subscription.cancel() }
    }
}
