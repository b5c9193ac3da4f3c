import Foundation
import Stream
import StreamTesting
import Testing

@Suite struct SchedulerTests {
    @Test func anExactStrideCountsSeconds() {
        #expect(DispatchQueue.SchedulerTimeType.Stride(exactly: 2) == .seconds(2))
        #expect(RunLoop.SchedulerTimeType.Stride(exactly: 2) == .seconds(2))
        #expect(SchedulerDuration(exactly: Int.max) == nil)
    }

    @Test func aDatedActionRunsAsAnOperationOfItsQueue() async {
        let (queue, ranOn) = (OperationQueue(), Locked<[Bool]>([]))
        queue.isSuspended = true
        queue.schedule(after: queue.now) { ranOn.append(OperationQueue.current === queue) }
        #expect(await eventually { queue.operationCount == 1 } && ranOn.value == [])
        queue.isSuspended = false
        #expect(await eventually { ranOn.value == [true] })
    }

    @Test(arguments: [1, 2, 3] as [SchedulerDuration]) func virtualJobsOfOneInstantRunInTheOrderScheduled(
        start: SchedulerDuration
    ) {
        let (time, log) = (VirtualScheduler(), Locked<[String]>([]))
        let due = time.now.advanced(by: 3)
        time.schedule(after: due) { log.append("before") }
        let timer = time.schedule(after: time.now.advanced(by: start), interval: 1) {
            if time.now == due { log.append("tick") }
        }
        time.schedule(after: due) { log.append("after") }
        time.advance(to: due)
        #expect(log.value == ["before", "tick", "after"])
        timer.cancel()
    }
}
