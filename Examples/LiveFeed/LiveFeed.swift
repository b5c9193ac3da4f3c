import Foundation

@main
enum LiveFeed {
    static func main() async {
        do {
            let arguments = try Arguments(CommandLine.arguments.dropFirst())
            if arguments.wantsHelp {
                Terminal.printLine(Arguments.help)
            } else if let url: URL = arguments.url {
                try await follow(url, arguments: arguments)
            } else {
                try await runDemonstration()
            }
        } catch {
            Terminal.printNote(String(describing: error))
            exit(error is Arguments.UsageError ? 2 : 1)
        }
    }
}
