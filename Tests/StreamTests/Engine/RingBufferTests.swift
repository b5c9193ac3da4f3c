import Stream
import Testing

@Suite struct RingBufferTests {
    @Test(arguments: 0..<20 as Range<UInt64>) func keepsItsOrderAsItWrapsAndGrows(seed: UInt64) {
        var random = SeededGenerator(state: seed)
        var (ring, model) = (RingBuffer<Int>(), [Int]())
        for value in 0..<500 {
            if Int.random(in: 0..<5, using: &random) < 3 {
                ring.append(value)
                model.append(value)
            } else {
                #expect(ring.popFirst() == (model.isEmpty ? nil : model.removeFirst()))
            }
            #expect(ring.elements == model && ring.last == model.last)
        }
    }
}
