// Compares the store with bare SQLite, a watched store with an unwatched one, and a large store with a small one.
// Exits with 1 if a ratio is over budget.
//
//     swift run -c release store-benchmarks [WORD OF A TITLE]

import CStreamSQLite
import Foundation
import Stream
import StreamStore

struct Dish: Entity {
    var id: Int
    var name: String
    var minutes: Int
    var added: Date

    init(_ id: Int) {
        (self.id, name, minutes) = (id, "Dish number \(id)", id % 120)
        added = Date(timeIntervalSinceReferenceDate: 800_000_000.25 + Double(id))
    }
}

struct Ticket: Entity {
    var id: Int
    var code: Int

    init(_ id: Int) {
        (self.id, code) = (id, id &* 2_654_435_761 % 4_294_967_311)
    }

    static var fields: [Field<Ticket>] { [Field("code", \.code, indexed: true)] }
}

struct UniqueTicket: Entity {
    var id: Int
    var code: Int

    static var fields: [Field<UniqueTicket>] { [Field("code", \.code, unique: true)] }
}

struct Word: Entity {
    var id: Int
    var text: String
    var key: String { text.lowercased() }

    static var fields: [Field<Word>] { [Field("key", \.key)] }
}

struct Reminder: Entity {
    var id: Int
    var text: String
    var note: String?
}

struct Portion: Entity {
    var id: Int
    var dishID: Int

    static var references: [Reference<Portion>] { [Reference("dish", \.dishID, to: Dish.self, onDelete: .cascade)] }
}

let folder = FileManager.default.temporaryDirectory.appending(path: "store-benchmarks-\(UUID())")
try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)

/// Processor time of all threads, which other load on the machine disturbs far less than it does the clock.
func seconds(_ work: () async throws -> Void) async rethrows -> Double {
    func now() -> Double {
        var time = timespec()
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
        return Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
    }
    let start = now()
    try await work()
    return now() - start
}

/// The same JSON into the same table, with the same durability, through one prepared statement.
func bareSave(_ dishes: [Dish], to url: URL) async throws -> Double {
    var database: OpaquePointer?
    precondition(sqlite3_open_v2(url.path, &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nil) == SQLITE_OK)
    defer { sqlite3_close_v2(database) }
    func prepare(_ sql: String) -> OpaquePointer? {
        var statement: OpaquePointer?
        precondition(sqlite3_prepare_v2(database, sql, -1, &statement, nil) == SQLITE_OK)
        return statement
    }
    func run(_ sql: String) {
        let statement = prepare(sql)
        precondition([SQLITE_ROW, SQLITE_DONE].contains(sqlite3_step(statement)))
        sqlite3_finalize(statement)
    }
    run("PRAGMA journal_mode = WAL")
    run("PRAGMA synchronous = FULL")
    run("CREATE TABLE dishes (id PRIMARY KEY NOT NULL, body TEXT NOT NULL)")
    return try await seconds {
        let encoder = JSONEncoder()
        encoder.outputFormatting = .withoutEscapingSlashes
        run("BEGIN IMMEDIATE")
        let insert = prepare("INSERT INTO dishes VALUES (?, ?)")
        for dish in dishes {
            sqlite3_bind_int64(insert, 1, Int64(dish.id))
            _ = try encoder.encode(dish).withUnsafeBytes {
                stream_sqlite_bind_text(insert, 2, $0.baseAddress, $0.count)
            }
            precondition(sqlite3_step(insert) == SQLITE_DONE)
            sqlite3_reset(insert)
        }
        sqlite3_finalize(insert)
        run("COMMIT")
    }
}

func storeSave<Root: Entity>(_ entities: [Root], to url: URL) async throws -> Double {
    let store = try Store(.file(url), entities: [Root.self])
    let time = try await seconds { try await store.write { for entity in entities { try $0.save(entity) } } }
    guard try store.view.count(Query<Root>()) == entities.count else { preconditionFailure("rows are missing") }
    return time
}

/// Changes each of `dishes`, and gives that time and the time that it took to add them.
func storeUpdate(_ dishes: [Dish], at url: URL) async throws -> (Double, Double) {
    let adding = try await storeSave(dishes, to: url)
    let edited = dishes.map { dish in
        var dish = dish
        dish.name += "!"
        return dish
    }
    return (try await storeSave(edited, to: url), adding)
}

/// The time to give each row's optional property another value.
func setting(_ note: String?, rows: Int, at url: URL) async throws -> Double {
    _ = try await storeSave((0..<rows).map { Reminder(id: $0, text: "Reminder \($0)", note: "first") }, to: url)
    return try await storeSave((0..<rows).map { Reminder(id: $0, text: "Reminder \($0)", note: note) }, to: url)
}

/// The time to open a store with a computed field, and the time to fetch all of it.
func openAndFetch(rows: Int, at url: URL) async throws -> (Double, Double) {
    _ = try await storeSave((0..<rows).map { Word(id: $0, text: "Word number \($0)") }, to: url)
    let opening = try await seconds { _ = try Store(.file(url), entities: [Word.self]) }
    let view = try Store(.file(url), entities: [Word.self]).view
    var words: [Word] = []
    let fetching = try await seconds { words = try view.fetch(Query<Word>()) }
    precondition(words.count == rows)
    return (opening, fetching)
}

/// The time for each opening of a store whose fields are stored properties.
func opening(rows: Int, at url: URL) async throws -> Double {
    _ = try Store(.file(url), entities: [Ticket.self, Dish.self]) { defaults in
        for id in 0..<rows {
            try defaults.save(Ticket(id))
            try defaults.save(Dish(id))
        }
    }
    return try await seconds { for _ in 0..<200 { _ = try Store(.file(url), entities: [Ticket.self, Dish.self]) } }
        / 200
}

/// How often the process's threads are woken in three seconds, one time of which is for this count.
func wakeUps() -> Int {
    func count() -> Int {
        var usage = rusage()
        getrusage(0, &usage)
        return usage.ru_nvcsw
    }
    let start = count()
    sleep(3)
    return count() - start
}

func ticketStore(rows: Int, at url: URL) throws -> Store {
    try Store(.file(url), entities: [Ticket.self]) { for id in 0..<rows { try $0.save(Ticket(id)) } }
}

func lookUp(_ count: Int, in store: Store, rows: Int) async throws -> Double {
    try await seconds {
        for step in 0..<count {
            let ticket = Ticket(step &* 7919 % rows)
            let found = try store.view.fetch(Query<Ticket>().filter(\.code == ticket.code))
            precondition(found == [ticket])
        }
    }
}

/// Time on the clock, since a live query spends processor time of its own beside the writer.
func smallWrites(_ count: Int, isWatched: Bool, at url: URL) async throws -> Double {
    let rows = 5000
    let store = try Store(.file(url), entities: [Dish.self]) { for id in 0..<rows { try $0.save(Dish(id)) } }
    let seen = CurrentValueSubject<Int, Never>(0)
    let subscription =
        isWatched
        ? store.publisher(for: Query<Dish>()).sink(receiveCompletion: { _ in }, receiveValue: { seen.send($0.count) })
        : nil
    let time = try await ContinuousClock().measure {
        for id in rows..<rows + count { try await store.write { try $0.save(Dish(id)) } }
    }
    if isWatched { for await count in seen.values.prefix(while: { $0 < rows + count }) { precondition(count >= rows) } }
    subscription?.cancel()
    return time / .seconds(1)
}

/// The time on the clock for each value of a backlog: in a job, and with a write of its own.
func backlog(savesEach: Bool, at url: URL) async throws -> (Double, Double) {
    let (store, count, writes) = (try Store(.file(url), entities: [Dish.self]), 100_000, 500)
    let job = store.job("backlog", from: 0) {
        ($0..<count).publisher
    } step: { next, id, transaction in
        next = id + 1
        if savesEach { try transaction.save(Dish(id)) }
    }
    var last: Int?
    let together = try await ContinuousClock().measure { last = try await job.allValues().last }
    precondition(last == count)
    let apart = try await ContinuousClock().measure {
        for id in count..<count + writes { try await store.write { try $0.save(Dish(id)) } }
    }
    return (together / .seconds(count), apart / .seconds(writes))
}

/// The time for each child.
func cascade(over children: Int, undoName: String?, at url: URL) async throws -> Double {
    let store = try Store(.file(url), entities: [Dish.self, Portion.self]) { defaults in
        try defaults.save(Dish(1))
        for id in 0..<children { try defaults.save(Portion(id: id, dishID: 1)) }
    }
    let time = try await seconds {
        guard let undoName else { return try await store.write { _ = try $0.delete(Dish(1)) } }
        try await store.write(undoName: undoName) { try $0.delete(Dish(1)) }
        try await store.undo()
        try await store.redo()
    }
    guard try store.view.count(Query<Portion>()) == 0 else { preconditionFailure("children are left") }
    return time / Double(children)
}

/// The time for each row.
func deleteByQuery(rows: Int, at url: URL) async throws -> Double {
    let store = try ticketStore(rows: rows, at: url)
    return try await seconds {
        let deleted = try await store.write { try $0.delete(Query<Ticket>().filter(\.code >= 0)) }
        precondition(deleted == rows)
    } / Double(rows)
}

/// The time for each comparison of a query that no row meets.
func longCondition(comparisons: Int, at url: URL) async throws -> Double {
    let store = try ticketStore(rows: 10, at: url)
    return try await seconds {
        let query = (0..<comparisons).reduce(Query<Ticket>()) { $0.filter(\.code < -$1) }
        guard try store.view.count(query) == 0 else { preconditionFailure("rows were found") }
    } / Double(comparisons)
}

/// The time for each value of a sum in windows that each hold 500,000 values, which come up to a second out of order.
func windows(over count: Int, keys: Int) async -> Double {
    @Sendable func time(_ number: Int) -> Date {
        let delay: Int = number &* 7919 % 1000
        return Date(timeIntervalSince1970: Double(number - delay) / 1000)
    }
    return await seconds {
        var total = 0
        let subscription = (0..<count).publisher.windows(
            of: .seconds(500), time: time, key: { $0 % keys }, lateness: .seconds(1), from: 0
        ) { sum, _ in
            sum += 1
        } onLate: { _ in
        }
        .sink { total += $0.value }
        precondition(total == count)
        subscription.cancel()
    } / Double(count)
}

#if os(Linux)
    /// The process's peak memory in MB during `work`.
    @MainActor func peakMemory(of work: () async throws -> Void) async throws -> Double {
        // This resets the peak.
        try "5".write(toFile: "/proc/self/clear_refs", atomically: false, encoding: .utf8)
        try await work()
        let peak = try String(contentsOfFile: "/proc/self/status", encoding: .utf8).firstMatch(of: /VmHWM:\s*(\d+)/)
        return peak.flatMap { Double($0.1) }.map { $0 / 1024 } ?? .infinity
    }

    /// The process's peak memory in MB while a store migrates.
    @MainActor func peakMemoryOfAddProperty(rows: Int, at url: URL) async throws -> Double {
        _ = try ticketStore(rows: rows, at: url)
        let migration = Migration("used") { try $0.addProperty("isUsed", to: Ticket.self, value: false) }
        return try await peakMemory { _ = try Store(.file(url), entities: [Ticket.self], migrations: [migration]) }
    }
#endif

/// Takes turns, and reports the round with the median ratio, so that a change in the machine's speed cancels out.
@MainActor func compare(
    _ title: String, budget: Double, operations: Int = 1, round: () async throws -> (measured: Double, base: Double)
) async rethrows {
    guard CommandLine.arguments.dropFirst().allSatisfy(title.contains) else { return }
    var rounds: [(measured: Double, base: Double)] = []
    for _ in 0..<7 { rounds.append(try await round()) }
    let (measured, base) = rounds.sorted { $0.measured / $0.base < $1.measured / $1.base }[rounds.count / 2]
    let scale = 1e6 / Double(operations)
    let figures = String(format: "%.3f (%.2f µs against %.2f µs each)", measured / base, measured * scale, base * scale)
    print("\(title): \(figures), budget \(budget)")
    if measured / base > budget { isOverBudget = true }
}

@MainActor func newFile() -> URL { folder.appending(path: UUID().uuidString) }

var isOverBudget = false
#if os(Linux)
    // First, while the process is small.
    if CommandLine.arguments.dropFirst().allSatisfy("addProperty".contains) {
        let small = try await peakMemoryOfAddProperty(rows: 100_000, at: newFile())
        let large = try await peakMemoryOfAddProperty(rows: 1_000_000, at: newFile())
        let figures = String(format: "%.2f (%.1f MB against %.1f MB)", large / small, large, small)
        print("addProperty, peak memory, 1,000,000 / 100,000 rows: \(figures), budget 1.2")
        isOverBudget = large / small > 1.2
    }
    if CommandLine.arguments.dropFirst().allSatisfy("windows".contains) {
        let small = try await peakMemory { _ = await windows(over: 1_000_000, keys: 1000) }
        let large = try await peakMemory { _ = await windows(over: 10_000_000, keys: 1000) }
        let figures = String(format: "%.2f (%.1f MB against %.1f MB)", large / small, large, small)
        print("windows, peak memory, 10,000,000 / 1,000,000 values: \(figures), budget 1.2")
        if large / small > 1.2 { isOverBudget = true }
    }
#endif
if CommandLine.arguments.dropFirst().allSatisfy("idle".contains) {
    let store = try ticketStore(rows: 10, at: newFile())
    let subscription = store.countPublisher(for: Query<Ticket>()).sink(
        receiveCompletion: { _ in }, receiveValue: { _ in })
    let watched = wakeUps()
    subscription.cancel()
    // Dispatch's idle threads take five seconds to end.
    sleep(7)
    let idle = withExtendedLifetime(store) { wakeUps() }
    print("idle store, wake-ups in 3 s: \(idle) (\(watched) with a live query), budget 1")
    if idle > 1 { isOverBudget = true }
}
let dishes = (0..<100_000).map(Dish.init)
try await compare("save 100,000, store / bare", budget: 2.5, operations: dishes.count) {
    (try await storeSave(dishes, to: newFile()), try await bareSave(dishes, to: newFile()))
}
try await compare("update / add 100,000", budget: 1.5, operations: dishes.count) {
    try await storeUpdate(dishes, at: newFile())
}
try await compare("update 100,000, to nil / to a value", budget: 1.15, operations: 100_000) {
    try await (setting(nil, rows: 100_000, at: newFile()), setting("second", rows: 100_000, at: newFile()))
}
try await compare("open 100,000 with a computed field / fetch", budget: 1.5, operations: 100_000) {
    try await openAndFetch(rows: 100_000, at: newFile())
}
try await compare("open with stored fields, 100,000 / 100 rows", budget: 1.3) {
    try await (opening(rows: 100_000, at: newFile()), opening(rows: 100, at: newFile()))
}
try await compare("save 100,000, unique / indexed", budget: 1.3, operations: 100_000) {
    let tickets = (0..<100_000).map(Ticket.init)
    let unique = tickets.map { UniqueTicket(id: $0.id, code: $0.code) }
    return (try await storeSave(unique, to: newFile()), try await storeSave(tickets, to: newFile()))
}
try await compare("condition, 8,192 / 1,024 comparisons", budget: 2) {
    try await (longCondition(comparisons: 8192, at: newFile()), longCondition(comparisons: 1024, at: newFile()))
}
try await compare("1,000 writes, live query over 5,000 rows / none", budget: 2, operations: 1000) {
    try await (smallWrites(1000, isWatched: true, at: newFile()), smallWrites(1000, isWatched: false, at: newFile()))
}
await compare("windows, 100,000 / 1,000 keys", budget: 2) {
    await (windows(over: 2_000_000, keys: 100_000), windows(over: 2_000_000, keys: 1000))
}
try await compare("job that counts / a write for each value", budget: 0.02) {
    try await backlog(savesEach: false, at: newFile())
}
try await compare("job that saves each value / a write for each", budget: 0.1) {
    try await backlog(savesEach: true, at: newFile())
}
for (title, name) in [("cascade", nil), ("cascade, undo and redo", "Delete")] {
    try await compare("\(title), 100,000 / 10,000 children", budget: 2) {
        try await (
            cascade(over: 100_000, undoName: name, at: newFile()), cascade(over: 10_000, undoName: name, at: newFile())
        )
    }
}
try await compare("delete by query, 300,000 / 30,000 rows", budget: 2) {
    try await (deleteByQuery(rows: 300_000, at: newFile()), deleteByQuery(rows: 30_000, at: newFile()))
}
var tickets: (large: Store, small: Store)?
try await compare("indexed lookup, 1,000,000 / 100,000 rows", budget: 2, operations: 10_000) {
    let (large, small) =
        try tickets ?? (ticketStore(rows: 1_000_000, at: newFile()), ticketStore(rows: 100_000, at: newFile()))
    tickets = (large, small)
    return (try await lookUp(10_000, in: large, rows: 1_000_000), try await lookUp(10_000, in: small, rows: 100_000))
}
try FileManager.default.removeItem(at: folder)
exit(isOverBudget ? 1 : 0)
