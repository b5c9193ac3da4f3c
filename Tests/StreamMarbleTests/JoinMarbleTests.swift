import Stream
import StreamTesting
import Testing

@Suite struct JoinMarbleTests {
    @Test func mergeFinishesWithTheLastSource() {
        withMarbles { m in
            let (first, second) = (m.cold("-a---b|"), m.cold("---1----2|"))
            m.expect(first.merge(with: second), "-a-1-b--2|")
            m.expectDemand(on: first, "(^*)")
        }
    }

    @Test func mergeHoldsOneValuePerSource() {
        withMarbles { m in
            let (first, second) = (m.hot("-a-b"), m.hot("--1-2"))
            m.expect(first.merge(with: second), "------a-1", subscriber: "------1-1-!")
            m.expectDemand(on: first, "(^1)-----1---!")
            m.expectDemand(on: second, "(^1)-------1-!")
        }
    }

    @Test func aFailureCancelsTheOtherSideOfEveryJoin() {
        withMarbles { m in
            let failing = m.cold("-a-#", error: Trouble.first)
            let others = (0..<3).map { _ in m.cold("--1--2", error: Trouble.second) }
            m.expect(failing.merge(with: others[0]), "-a1#", error: .first)
            m.expect(failing.zip(others[1]).map { $0 + $1 }, "--[a1]#", error: .first)
            m.expect(failing.combineLatest(others[2]).map { $0 + $1 }, "--[a1]#", error: .first)
            for other in others { m.expectDemand(on: other, "(^*)--!") }
        }
    }

    @Test func zipFinishesWhenAFinishedSideRunsDry() {
        withMarbles { m in
            let second = m.cold("----1-2-3")
            m.expect(m.cold("ab|").zip(second).map { $0 + $1 }, "----[a1]-([b2]|)")
            m.expectDemand(on: second, "(^*)-----!")
        }
    }

    @Test func zipTakesAllFromSidesThatCannotWaitAndKeepsToItsOwnDemand() {
        withMarbles { m in
            let (first, second) = (m.cold("-abc"), m.cold("--123"))
            m.expect(first.zip(second).map { $0 + $1 }, "--[a1]---([b2][c3])", subscriber: "-1----2-!")
            m.expectDemand(on: first, "(^*)-------!")
            m.expectDemand(on: second, "(^*)-------!")
        }
    }

    @Test func combineLatestStartsWhenBothHaveSentAndFinishesWhenBothHave() {
        withMarbles { m in
            m.expect(m.cold("ab--c|").combineLatest(m.cold("--1---2|")).map { $0 + $1 }, "--[b1]-[c1]-[c2]|")
        }
    }

    @Test func combineLatestEndsOnTheNewest() {
        withMarbles { m in
            let pairs = m.hot("-a-b-c|").combineLatest(m.hot("--1-2-|")).map { $0 + $1 }
            m.expect(pairs, "--[a1]-----([c2]|)", subscriber: "1-------5")
        }
    }

    @Test func switchToLatestCancelsTheOldInnerAndPassesOnTheRemainder() {
        withMarbles { m in
            let (outer, old, new) = (m.cold("-a---b|"), m.cold("-1---2"), m.cold("-x-y-z|"))
            let switched = outer.map { $0 == "a" ? old : new }.switchToLatest()
            m.expect(switched, "--1---x-y---(z|)", subscriber: "3-----------1")
            m.expectDemand(on: outer, "(^*)")
            m.expectDemand(on: old, "-(^3)---!")
            m.expectDemand(on: new, "-----(^2)------1")
        }
    }

    @Test func switchToLatestSwitchesWithoutDemandAndFailsAtOnce() {
        withMarbles { m in
            let inner = m.cold("x", error: Trouble.second)
            m.expect(
                m.cold("-a-b-#", error: Trouble.first).map { _ in inner }.switchToLatest(), "-----#", subscriber: "")
            m.expectDemand(on: inner, "-^-(!^)-!")
        }
    }

    @Test func flatMapFinishesAfterItsLastInner() {
        withMarbles { m in
            let inner = m.cold("-1--2|")
            m.expect(m.cold("a-b|").flatMap { name in inner.map { name + $0 } }, "-[a1]-[b1][a2]-[b2]|")
            m.expectDemand(on: inner, "(^*)-(^*)")
        }
    }

    @Test func flatMapAsksForOneMoreAsEachInnerFinishes() {
        withMarbles { m in
            let outer = m.cold("abc|")
            let inner = m.cold("--x|")
            m.expect(outer.flatMap(maxPublishers: .max(2)) { name in inner.map { _ in name } }, "--ab-c|")
            m.expectDemand(on: outer, "(^2)--1")
        }
    }

    @Test func flatMapHoldsOneValuePerInner() {
        withMarbles { m in
            let inner = m.cold("-12|")
            m.expect(m.cold("a|").flatMap { _ in inner }, "-----1-(2|)", subscriber: "-----1-1")
            m.expectDemand(on: inner, "(^1)----1")
        }
    }

    @Test func aFailingInnerCancelsTheOuterAndDiscardsHeldValues() {
        withMarbles { m in
            let outer = m.cold("ab", error: Trouble.first)
            let (held, failing) = (m.cold("x", error: Trouble.first), m.cold("--#", error: Trouble.second))
            m.expect(outer.flatMap { $0 == "a" ? held : failing }, "---#", error: .second, subscriber: "-----1")
            m.expectDemand(on: outer, "(^*)--!")
            m.expectDemand(on: held, "(^1)--!")
        }
    }

    @Test func aBusyFlatMapLosesASubjectsValuesAndConcatMapDoesNot() {
        withMarbles { m in
            let burst = m.hot("(012)")
            m.expect(burst.flatMap(maxPublishers: .max(1)) { Just($0).delay(for: 1, scheduler: m.scheduler) }, "-0")
            m.expect(burst.concatMap { Just($0).delay(for: 1, scheduler: m.scheduler) }, "-012")
            // More than `concatMap` requests.
            let many = m.hot("(" + String(repeating: "a", count: 100) + ")")
            let queued = many.concatMap { Just($0).delay(for: 1, scheduler: m.scheduler) }
            m.expect(queued, "-" + String(repeating: "a", count: 100))
        }
    }

    @Test func flatMapOfOneMixesImmediateAndDelayedChildren() {
        withMarbles { m in
            let mixed = (0..<6).publisher.flatMap(maxPublishers: .max(1)) { value in
                value % 2 == 0
                    ? AnyPublisher(Just(value)) : AnyPublisher(Just(value).delay(for: 1, scheduler: m.scheduler))
            }
            m.expect(mixed, "0(12)(34)(5|)")
        }
    }

    @Test func switchToLatestOutlivesItsUpstream() {
        withMarbles { m in
            m.expect([1, 2].publisher.map { Just($0).delay(for: 1, scheduler: m.scheduler) }.switchToLatest(), "-(2|)")
        }
    }
}
