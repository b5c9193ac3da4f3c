import FeedServer
import Foundation
import Stream

@main enum ChatBot {
    static let help = """
        usage: chat-bot
               chat-bot URL

        With no arguments, answers a few chats on a server of its own.

        Otherwise, long-polls URL/getUpdates and posts its answers to URL/sendMessage.
        On SIGINT or SIGTERM it answers the updates that it has, and stops. After a
        kill, the next run answers the last of them again.
        """

    static func main() async {
        let arguments = Array(CommandLine.arguments.dropFirst())
        do {
            if arguments.contains("--help") || arguments.contains("-h") {
                say(help)
            } else if arguments.isEmpty {
                try await demonstrate()
            } else if arguments.count == 1, let url = URL(string: arguments[0]),
                ["http", "https"].contains(url.scheme?.lowercased())
            {
                try await run(at: url, until: Empty(completeImmediately: false))
            } else {
                fail("it takes an http or https URL, or nothing (see --help)", status: 2)
            }
        } catch {
            fail("\(error)", status: 1)
        }
    }

    private static func run(at url: URL, until end: some Publisher<Void, Never>) async throws {
        let stop = SignalPublisher(SIGINT, SIGTERM).map { _ in }.merge(with: end).share(replay: 1)
        // A server that has gone away would keep the last answers waiting for ever.
        let deadline = stop.delay(for: .seconds(10), scheduler: DispatchQueue.global()).sink { @Sendable in
            fail("the last answers were not accepted in time, and the next run will send them", status: 1)
        }
        defer { deadline.cancel() }
        say("Stopped after \(try await runBot(on: API(url: url), until: stop)) updates.")
    }

    private static func demonstrate() async throws {
        let chats = ChatServer { chat, text in say("chat \(chat) < \(text)") }
        let server = try LoopbackServer(handler: chats.handle)
        defer { server.stop() }
        let talked = ["hello", "is anyone there?", "thanks", "bye"].publisher
            .pace(every: .milliseconds(300), scheduler: DispatchQueue.global())
            .map { text in for chat in 1...3 { chats.add(text, toChat: chat) } }
            .last()
            .delay(for: .milliseconds(500), scheduler: DispatchQueue.global())
        try await run(at: server.url(), until: talked)
    }

    private static func fail(_ message: String, status: Int32) -> Never {
        try? FileHandle.standardError.write(contentsOf: Data("chat-bot: \(message)\n".utf8))
        exit(status)
    }
}

/// Prints a line at once, even into a pipe.
func say(_ text: String) {
    print(text)
    fflush(nil)
}
