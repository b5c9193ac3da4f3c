import Stream

/// Runs a marble test: `body` declares publishers and expectations, then virtual time runs and all are checked.
///
///     withMarbles { marbles in
///         let keys = marbles.cold("-a-b-----c---|")
///         marbles.expect(keys.debounce(for: .seconds(3)), "------b-----c|")
///     }
///
/// Stream's tasks, such as those of `asyncMap`, run in the same virtual time.
///
/// - Parameters:
///   - tick: The time that one `-` stands for.
///   - onFailure: Takes the message and line of each failure. By default they go to Swift Testing or XCTest.
///   - body: Declares the test.
/// - Throws: What `body` throws.
public func withMarbles<Failure>(
    tick: Duration = .seconds(1), onFailure: ((_ message: String, _ line: Int) -> Void)? = nil,
    _ body: (Marbles) throws(Failure) -> Void
) throws(Failure) {
    require(tick >= .nanoseconds(1), "withMarbles needs a tick above zero, not \(tick)")
    let marbles = Marbles(tick: SchedulerDuration(tick))
    defer {
        for (message, location) in marbles.finish() {
            if let onFailure { onFailure(message, location.line) } else { location.reportFailure(message) }
        }
    }
    try marbles.scheduler.runningTasks {
        Result { () throws(Failure) in
            try body(marbles)
            marbles.run()
        }
    }
    .get()
}

/// The publishers and expectations of one marble test. `withMarbles` makes one.
public final class Marbles: Sendable {
    private struct State {
        /// Nil once the test has started.
        var startActions: [() -> Void]? = []
        var checks: [(mismatch: () -> String?, location: Location)] = []
        var subscribers: [AnyCancellable] = []
        var failures: [(String, Location)] = []
        var longestDiagram: Int = 0
    }

    /// How long the test goes on after its longest diagram, to catch events that should not come.
    private static let extraTicks: Int = 1000

    /// The scheduler to give to the operators under test.
    public let scheduler = VirtualScheduler()
    private let tick: SchedulerDuration
    private let state = Locked<State>(State())

    fileprivate init(tick: SchedulerDuration) {
        self.tick = tick
    }

    /// Expects `publisher` to send what `diagram` shows. A value matches the name that is its description.
    ///
    /// `subscriber` scripts the subscription (`^`, by default at tick 0), the requests and the cancel (`!`). In each tick it
    /// acts before any publisher. `#` matches any failure, or with `error` only one that prints the same.
    public func expect<P: Publisher>(
        _ publisher: P, _ diagram: String, error: P.Failure? = nil, subscriber: String = "*",
        fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: Int = #line, column: Int = #column
    ) {
        let location = Location(fileID, filePath, line, column)
        observe(publisher, read(diagram, kind: .events, at: location), error, subscriber, location) { "\($0)" }
    }

    /// Expects `publisher` to send what `diagram` shows, where each name stands for its entry in `values`.
    public func expect<P: Publisher>(
        _ publisher: P, _ diagram: String, values: [String: P.Output], error: P.Failure? = nil,
        subscriber: String = "*",
        fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: Int = #line, column: Int = #column
    ) where P.Output: Equatable {
        let location = Location(fileID, filePath, line, column)
        let expected: Diagram = read(diagram, kind: .events, at: location) { glyph in
            if case .value(let name) = glyph, values[name] == nil {
                "values: has no entry for \(glyph.symbol)"
            } else {
                nil
            }
        }
        // Several names may have equal values, so the name that is expected next is tried first.
        var upcoming: ArraySlice<String> = expected.ticks.joined().compactMap {
            if case .value(let name) = $0 { name } else { nil }
        }[...]
        let names: [String] = values.keys.sorted()
        observe(publisher, expected, error, subscriber, location) { value in
            ([upcoming.popFirst()].compactMap { $0 } + names).first { values[$0] == .some(value) } ?? "?\(value)"
        }
    }

    /// Expects `source` to get the subscriptions, requests and cancels that `diagram` shows.
    ///
    /// Demand that a subscriber returns with a value counts as a request, the requests of one tick are added up, and
    /// those after an unlimited one are left out.
    public func expectDemand<Output, Failure>(
        on source: MarblePublisher<Output, Failure>, _ diagram: String,
        fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: Int = #line, column: Int = #column
    ) {
        let location = Location(fileID, filePath, line, column)
        let expected: Diagram = read(diagram, kind: .controls, at: location)
        check(at: location) { source.log.mismatch(with: expected).map { "The demand differs, \($0)" } }
    }

    private func observe<P: Publisher>(
        _ publisher: P, _ expected: Diagram, _ expectedError: P.Failure?, _ script: String, _ location: Location,
        name: @escaping (P.Output) -> String
    ) {
        let log: MarbleLog = makeLog()
        let driver = Recorder<P.Output, P.Failure>(demand: .none)
        // It listens beside the driver and not through an operator, which would hide what comes after a cancel or an end.
        let subscriber = AnySubscriber<P.Output, P.Failure>(receiveSubscription: driver.receive) {
            value in
            if log.isFull { driver.cancel() } else { log.add(.value(name(value))) }
            return .none
        } receiveCompletion: { completion in
            driver.receive(completion: completion)
            if case .failure(let error) = completion { log.add(.failure("\(error)")) } else { log.add(.finish) }
        }
        schedule(subscriberScript(script, at: location), from: SchedulerInstant()) { glyph in
            switch glyph {
            case .request(let demand): driver.request(demand)
            case .cancel: driver.cancel()
            default: publisher.subscribe(subscriber)
            }
        }
        state.withLock { $0.subscribers.append(AnyCancellable(driver)) }
        check(at: location) {
            if log.isFull {
                return "The publisher sent \(MarbleLog.limit) values or more. Limit the requests, or cancel."
            }
            if let rows: String = log.mismatch(with: expected) { return "The events differ, \(rows)" }
            guard let expectedError else { return nil }
            let (wanted, actual): (String, String?) = (
                String(reflecting: expectedError), driver.error.map(String.init(reflecting:))
            )
            return wanted == actual ? nil : "The error differs\nexpected  \(wanted)\nactual    \(actual ?? "none")"
        }
    }

    private func subscriberScript(_ text: String, at location: Location) -> [[Glyph]] {
        var isFirst: Bool = true
        var ticks: [[Glyph]] = read(text, kind: .controls, at: location) { glyph in
            defer { isFirst = false }
            return glyph == .subscription && !isFirst ? "'^' must come before all that the subscriber does" : nil
        }.ticks
        if !ticks.joined().contains(.subscription) {
            ticks = [[.subscription] + (ticks.first ?? [])] + ticks.dropFirst()
        }
        return ticks
    }

    private func check(at location: Location, _ mismatch: @escaping () -> String?) {
        let isInTime: Bool = state.withLock { state in
            state.checks.append((mismatch, location))
            return state.startActions != nil
        }
        require(isInTime, "A marble expectation must be declared in the body of withMarbles, before time runs")
    }

    // MARK: For the publishers

    func makeLog() -> MarbleLog { MarbleLog(scheduler: scheduler, tick: tick) }

    /// A malformed diagram is noted as a failure, and reads as an empty one.
    func read(
        _ text: String, kind: Diagram.Kind, at location: Location, objection: (Glyph) -> String? = { _ in nil }
    ) -> Diagram {
        do {
            let diagram = try Diagram(text, kind: kind, objection: objection)
            state.withLock { $0.longestDiagram = max($0.longestDiagram, diagram.ticks.count) }
            return diagram
        } catch {
            state.withLock { $0.failures.append((error.description, location)) }
            return Diagram()
        }
    }

    /// Runs `action` once every subscriber's script has its place in the scheduler, or now if that is past.
    func atStart(_ action: @escaping () -> Void) {
        if state.withLock({ $0.startActions?.append(action) }) == nil { action() }
    }

    /// Steps whose time has passed are left out.
    func schedule<Step>(_ ticks: [[Step]], from start: SchedulerInstant, perform: @escaping (Step) -> Void) {
        for (index, steps) in ticks.enumerated() where !steps.isEmpty {
            let date: SchedulerInstant = start.advanced(by: tick * .seconds(index))
            guard date >= scheduler.now else { continue }
            scheduler.schedule(after: date, tolerance: .zero, options: nil) { for step in steps { perform(step) } }
        }
    }

    // MARK: Running

    fileprivate func run() {
        for action in state.withLock({ $0.startActions.take() }) ?? [] { action() }
        let declared: State = state.withLock { $0 }
        guard declared.failures.isEmpty else { return }
        // Time stops with the work, so that the final cancel does not stretch a timeline.
        for index in 0...declared.longestDiagram + Self.extraTicks where scheduler.pendingCount > 0 {
            scheduler.advance(to: SchedulerInstant(offset: tick * .seconds(index)))
        }
        // Mismatches that follow from a malformed diagram would only bury it.
        guard state.withLock({ $0.failures.isEmpty }) else { return }
        let failures: [(String, Location)] = declared.checks.compactMap { check in
            check.mismatch().map { ($0, check.location) }
        }
        state.withLock { $0.failures = failures }
    }

    /// Cancels what is still running, and returns the failures.
    fileprivate func finish() -> [(String, Location)] {
        let ended: State = state.exchange(State(startActions: nil))
        for subscriber in ended.subscribers { subscriber.cancel() }
        // A cancelled task has yet to unwind.
        scheduler.advance()
        return ended.failures
    }
}
