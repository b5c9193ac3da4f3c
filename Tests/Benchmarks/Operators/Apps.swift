// Pipelines as apps write them: most subscribe once for each element.
import Foundation
import Stream

private struct Profile: Equatable {
    var name: String
    var visits: Int
}

private final class LoginModel: ObservableObject {
    @Published var name = ""
    @Published var password = ""
    @Published var isValid = false
    @Published var hint = ""
    var tokens = Set<AnyCancellable>()

    init() {
        $name.combineLatest($password) { !$0.isEmpty && $1.count > 3 }.assign(to: &$isValid)
        $isValid.removeDuplicates().sink { [weak self] in self?.hint = $0 ? "" : "more" }.store(in: &tokens)
    }
}

/// Requests that are answered after they have been subscribed to, as a network's are.
private final class Backend: @unchecked Sendable {
    private var promises: [Future<Profile, Fault>.Promise] = []

    @inline(never) func load() -> AnyPublisher<Profile, Fault> {
        Deferred { Future { self.promises.append($0) } }.eraseToAnyPublisher()
    }

    func answer(_ result: Result<Profile, Fault> = .success(Profile(name: "ada", visits: 1))) {
        while let promise = promises.popLast() { promise(result) }
    }
}

/// Subscribes `n` times, runs `act` while subscribed, and returns how many values came.
@inline(__always) private func each<P: Publisher>(_ n: Int, _ make: () -> P, then act: () -> Void = {}) -> Int {
    let total = Total()
    for _ in 0..<n {
        let token = make().sink(receiveCompletion: { _ in }, receiveValue: { @Sendable _ in total.value &+= 1 })
        act()
        token.cancel()
    }
    return total.value
}

@MainActor let apps = [
    Workload("newViewModel") { n in
        (0..<n).allSatisfy { _ in
            let model = LoginModel()
            (model.name, model.password) = ("ada", "engine")
            return model.isValid && model.hint.isEmpty
        }
    },
    Workload("loadProfile") { n in
        let backend = Backend()
        return each(n, { backend.load().map(\.name).replaceError(with: "") }, then: { backend.answer() }) == n
    },
    Workload("chainedRequests") { n in
        let backend = Backend()
        return each(n, { backend.load().flatMap { _ in backend.load() } }, then: { backend.answer() }) == n
    },
    Workload("parallelRequests") { n in
        let backend = Backend()
        return each(n, { backend.load().zip(backend.load()) }, then: { backend.answer() }) == n
    },
    Workload("offlineFallback") { n in
        let backend = Backend()
        let cached = Just(Profile(name: "cached", visits: 0))
        return each(n, { backend.load().retry(1).catch { _ in cached } }, then: { backend.answer(.failure(Fault())) })
            == n
    },
    Workload("badge") { n in
        let (unread, muted) = (CurrentValueSubject<Int, Never>(3), CurrentValueSubject<Bool, Never>(false))
        return each(n) { unread.combineLatest(muted).map { $1 ? 0 : $0 }.removeDuplicates() } == n
    },
    Workload("buttons") { n in
        let (save, enter) = (PassthroughSubject<Void, Never>(), PassthroughSubject<Void, Never>())
        return each(n, { save.merge(with: enter).first() }, then: { enter.send() }) == n
    },
    Workload("loadingState") { n in
        let backend = Backend()
        return each(n, { backend.load().map { $0.visits }.prepend(0) }, then: { backend.answer() }) == 2 * n
    },
    Workload("sharedSession") { n in
        let source = CurrentValueSubject<Profile, Never>(Profile(name: "ada", visits: 1))
        let session = source.share(replay: 1)
        let keeper = session.sink { _ in }
        return withExtendedLifetime(keeper) { each(n) { session.map(\.visits).filter { $0 > 0 } } } == n
    },
    Workload("searchAsYouType") { n in
        let (backend, queries, total) = (Backend(), Ints(), Total())
        let token = queries.removeDuplicates().map { _ in backend.load().map(\.visits).replaceError(with: 0) }
            .switchToLatest().sink { total.value &+= $0 }
        for query in 0..<n {
            queries.send(query)
            backend.answer()
        }
        token.cancel()
        return total.value == n
    },
]
