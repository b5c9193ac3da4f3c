#if canImport(Combine)
    import Combine

    extension Publisher {
        /// The same stream as one of Apple's publishers, for Combine's operators and SwiftUI's `onReceive`.
        ///
        /// Demand, values, the completion and a cancel cross unchanged, on the thread that they come on.
        public var combinePublisher: Combine::AnyPublisher<Output, Failure> {
            Combine::AnyPublisher(PublisherForCombine(upstream: self))
        }
    }

    extension Combine::Publisher {
        /// The same stream as one of Stream's publishers.
        ///
        /// Values that Combine sends from several threads at once, or inside one another, take turns as in all of Stream.
        ///
        /// - Demand: passed on. A step that queues, such as `zip`, probes it like any subscription from outside Stream.
        /// - Completion: passed on, as is a cancel.
        public var streamPublisher: Stream::AnyPublisher<Output, Failure> {
            Stream::AnyPublisher(attach: { subscriber in
                let outlet = Outlet("streamPublisher", subscriber)
                ForwardingFeeder(outlet, inlet: outlet.addForwardingInlet()).connect(
                    to: PublisherForStream(upstream: self))
            })
        }
    }

    // MARK: From Stream to Combine

    private struct PublisherForCombine<Upstream: Stream::Publisher>: Combine::Publisher {
        typealias Output = Upstream.Output
        typealias Failure = Upstream.Failure

        let upstream: Upstream

        func receive<S: Combine::Subscriber>(subscriber: S) where S.Input == Output, S.Failure == Failure {
            upstream.subscribe(SubscriberForStream(downstream: subscriber))
        }
    }

    private struct SubscriberForStream<Downstream: Combine::Subscriber>: Stream::Subscriber {
        let downstream: Downstream
        let combineIdentifier = Stream::CombineIdentifier()

        func receive(subscription: any Stream::Subscription) {
            downstream.receive(subscription: SubscriptionForCombine(upstream: subscription))
        }

        func receive(_ input: Downstream.Input) -> Stream::Subscribers.Demand { .init(downstream.receive(input)) }

        func receive(completion: Stream::Subscribers.Completion<Downstream.Failure>) {
            downstream.receive(completion: completion.error.map { .failure($0) } ?? .finished)
        }
    }

    private struct SubscriptionForCombine: Combine::Subscription {
        let upstream: any Stream::Subscription
        let combineIdentifier = Combine::CombineIdentifier()

        func request(_ demand: Combine::Subscribers.Demand) { upstream.request(.init(demand)) }
        func cancel() { upstream.cancel() }
    }

    extension Stream::Subscribers.Demand {
        fileprivate init(_ demand: Combine::Subscribers.Demand) { self = demand.max.map { .max($0) } ?? .unlimited }
    }

    // MARK: From Combine to Stream

    private struct PublisherForStream<Upstream: Combine::Publisher>: Stream::Publisher {
        typealias Output = Upstream.Output
        typealias Failure = Upstream.Failure

        let upstream: Upstream

        func receive<S: Stream::Subscriber<Output, Failure>>(subscriber: S) {
            upstream.subscribe(SubscriberForCombine(downstream: subscriber))
        }
    }

    private struct SubscriberForCombine<Downstream: Stream::Subscriber>: Combine::Subscriber {
        let downstream: Downstream
        let combineIdentifier = Combine::CombineIdentifier()

        func receive(subscription: any Combine::Subscription) {
            downstream.receive(subscription: SubscriptionForStream(upstream: subscription))
        }

        func receive(_ input: Downstream.Input) -> Combine::Subscribers.Demand { .init(downstream.receive(input)) }

        func receive(completion: Combine::Subscribers.Completion<Downstream.Failure>) {
            switch completion {
            case .finished: downstream.receive(completion: .finished)
            case .failure(let error): downstream.receive(completion: .failure(error))
            }
        }
    }

    /// Only an inlet calls it, which never asks for nothing. Combine would trap on that.
    private struct SubscriptionForStream: Stream::Subscription {
        let upstream: any Combine::Subscription
        let combineIdentifier = Stream::CombineIdentifier()

        func request(_ demand: Stream::Subscribers.Demand) { upstream.request(.init(demand)) }
        func cancel() { upstream.cancel() }
    }

    extension Combine::Subscribers.Demand {
        fileprivate init(_ demand: Stream::Subscribers.Demand) { self = demand.max.map { .max($0) } ?? .unlimited }
    }
#endif
