import Foundation

extension Publisher {
    /// Publishes two streams that are each in time order as one that is. Of two equal times, this one's comes first.
    ///
    /// It waits for the slower, so a stream that is silent holds up the other until it sends or finishes.
    ///
    /// - Demand: a source that can wait is read at most 32 values ahead of the other. One that cannot is queued.
    /// - Completion: finishes when both have. A failure follows the values that can go out without a wait.
    @_disfavoredOverload @preconcurrency @inlinable public func merge<Other: Publisher<Output, Failure>>(
        with other: Other, orderedBy time: @escaping @Sendable (Output) -> Date
    ) -> AnyPublisher<Output, Failure> {
        AnyPublisher(attach: { subscriber in
            let merger = TimeMerger(receiver: subscriber.receiver)
            merger.connect(self, to: merger.first, time: time)
            merger.connect(other, to: merger.second, time: time)
        })
    }
}

/// The gate guards the state.
@_fixed_layout @usableFromInline
final class TimeMerger<Output, Failure: Error>: Join<Output, Failure>, @unchecked Sendable {
    @usableFromInline typealias Side = JoinSide<(queue: RingBuffer<(time: Date, value: Output)>, hasFinished: Bool)>

    /// It is set before the merger opens.
    @usableFromInline @exclusivity(unchecked) var pair: [Side] = []

    @inlinable init(receiver: Receiver<Output, Failure>) {
        super.init("merge", receiver: receiver)
        pair = [addSide((RingBuffer(), false)), addSide((RingBuffer(), false))]
    }

    @inlinable var first: Side { pair[0] }
    @inlinable var second: Side { pair[1] }

    @inlinable func connect(_ source: some Publisher<Output, Failure>, to side: Side, time: @escaping (Output) -> Date)
    {
        connectQueue(side) { subscribe(to: source, through: side, time: time) }
    }

    @inlinable func subscribe(
        to source: some Publisher<Output, Failure>, through side: Side, time: @escaping (Output) -> Date
    ) {
        connect(source, through: side, demand: withTurn { side.topUp(to: joinWindow) }) { [self] value in
            let time = time(value)
            update {
                side.values.queue.append((time, value))
                side.valueCount.add(1)
                emitWhatIsDue()
            }
            return .none
        } onCompletion: { [self] completion in
            if let error = completion.error { return sideFailed(side, with: error) }
            update {
                side.values.hasFinished = true
                emitWhatIsDue()
                if first.values.hasFinished, second.values.hasFinished { end(.finished) }
            }
        }
    }

    @inlinable func emitWhatIsDue() {
        while let side = sideThatIsDue, let value = side.values.queue.popFirst()?.value {
            side.valueCount.add(-1)
            side.noteUse()
            emit(value)
        }
    }

    @inlinable var sideThatIsDue: Side? {
        switch (first.values.queue.first?.time, second.values.queue.first?.time) {
        case (let one?, let other?): other < one ? second : first
        case (_, nil): second.values.hasFinished ? first : nil
        case (nil, _): first.values.hasFinished ? second : nil
        }
    }

    @usableFromInline override var cause: String? {
        demand.count > 0 ? waiting(for: pair.map { $0.valueCount.value == 0 && !$0.isClosed }) : super.cause
    }

    @usableFromInline override func discardState() {
        for side in pair { release(exchange(&side.values.queue, with: RingBuffer())) }
        super.discardState()
    }
}
