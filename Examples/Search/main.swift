import Foundation
import Stream

let usage: String = """
    usage: search [--help]

    Searches the names of the chemical elements as you type. A lookup starts after a pause of
    250 ms and takes 400 ms; a newer one cancels it. Ctrl-U clears, and Ctrl-C or Ctrl-D quits.

    With piped input, each line is the text typed so far:
        (echo ne; sleep 1; echo neo; echo neon) | search

    """

func fail(_ message: String, status: Int32) -> Never {
    emit("search: \(message)\n", to: .standardError)
    exit(status)
}

@MainActor final class Search {
    private let bag = CancellableBag()
    private var screen = Screen()

    func followKeyboard() {
        // Caught before the terminal's mode changes, so that no signal can leave it changed.
        SignalPublisher(SIGINT, SIGTERM, SIGHUP, SIGQUIT).sink { self.quit(status: 128 + $0) }.store(in: bag)

        let texts = PassthroughSubject<String, Never>()
        texts.sink { self.screen.text = $0 }.store(in: bag)
        texts.search { _ in Task { @MainActor in self.screen.cancelledCount += 1 } }
            .sink { self.screen.results = $0 }
            .store(in: bag)

        var field = TextField()
        Keyboard.bytes.sink { _ in
            self.quit(status: 0)
        } receiveValue: { byte in
            if byte == Keyboard.interrupt { self.quit(status: 128 + SIGINT) }
            if byte == Keyboard.endOfInput { self.quit(status: 0) }
            field = field.typing(byte)
            texts.send(field.text)
        }
        .store(in: bag)
        screen.draw()
    }

    func followLines() {
        LinesPublisher(maximumLineLength: 1024)
            .search { emit("search: cancelled the lookup of \"\($0)\"\n", to: .standardError) }
            .sink { completion in
                if case .failure(let error) = completion { fail(error.description, status: 1) }
                exit(0)
            } receiveValue: { results in
                emit(
                    "\(results.query): \(results.matches.isEmpty ? "no match" : results.matches.joined(separator: ", "))\n"
                )
            }
            .store(in: bag)
    }

    private func quit(status: Int32) -> Never {
        // Cancelling the keyboard's subscription restores the terminal.
        bag.cancel()
        screen.clear()
        exit(status)
    }
}

if let argument: String = CommandLine.arguments.dropFirst().first {
    guard argument == "--help" || argument == "-h" else {
        fail("unknown argument \(argument.debugDescription); try --help", status: 2)
    }
    emit(usage)
    exit(0)
}

let search = Search()
if isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1 { search.followKeyboard() } else { search.followLines() }
dispatchMain()
