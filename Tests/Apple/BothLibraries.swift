// A file of an app that imports both libraries, where a module selector says whose name is meant.

import Combine
import Foundation
import Stream

final class StreamModel: Stream::ObservableObject {
    @Stream::Published var count = 0
}

final class AppleModel: Combine::ObservableObject {
    @Combine::Published var count = 0
}

func toApple(_ streamPublisher: some Stream::Publisher<Int, URLError>) -> some Combine::Publisher<Int, URLError> {
    streamPublisher.combinePublisher
}

func toStream(_ applePublisher: some Combine::Publisher<Int, URLError>) -> some Stream::Publisher<Int, URLError> {
    applePublisher.streamPublisher
}

func connect(_ ours: StreamModel, _ theirs: AppleModel) -> (Combine::AnyCancellable, Stream::AnyCancellable) {
    ours.$count.combinePublisher.assign(to: &theirs.$count)
    return (
        ours.$count.combinePublisher.receive(on: DispatchQueue.main).sink { print($0) },
        theirs.$count.streamPublisher.receive(on: DispatchQueue.main).sink { print($0) }
    )
}

// Code that was written for Combine alone means what it did.
func unchanged(_ bag: inout Set<Combine::AnyCancellable>) {
    let (ticks, numbers) = (Timer.publish(every: 1, on: .main, in: .common).autoconnect(), [1].publisher)
    let (optional, result) = (Optional(1).publisher, Result<Int, Never>.success(1).publisher)
    ticks.sink { print($0) }.store(in: &bag)
    numbers.sink { print($0) }.store(in: &bag)
    optional.sink { print($0) }.store(in: &bag)
    result.sink { print($0) }.store(in: &bag)
}
