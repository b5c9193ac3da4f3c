import Foundation
import Stream
import StreamValidation

let usage: String = """
    Usage: sign-up [--help]

    Asks for a user name, an e-mail address, a website (optional), a password and its confirmation, and shows what is
    wrong with each until it is right. Nothing is stored or sent, and the password is shown as you type it.
    These names are taken: \(SignUpForm.takenNames.joined(separator: ", ")).

    Piped input gives one answer a line:

        printf 'ada\\nada@example.com\\n\\nengine1843\\nengine1843\\n' | sign-up

    Exits with 0 when the form is complete, 1 if the input ends first, and 2 for an unknown argument.
    """

func fail(_ message: String, status: Int32) -> Never {
    FileHandle.standardError.write(Data("sign-up: \(message)\n".utf8))
    exit(status)
}

/// Unbuffered, so that a prompt shows before its answer is read.
func show(_ text: String, terminator: String = "\n") {
    FileHandle.standardOutput.write(Data((text + terminator).utf8))
}

/// Asks until `field` is valid.
@MainActor func ask(_ label: String, _ field: Validation<String>, isSecret: Bool = false, set: (String) -> Void) async {
    repeat {
        show("\(label): ", terminator: "")
        guard let line: String = readLine() else {
            show("")
            fail("the input ended without a valid answer for \"\(label)\"", status: 1)
        }
        // A file from Windows may start with a byte-order mark.
        let answer = String(line.trimmingPrefix("\u{FEFF}"))
        if isatty(STDIN_FILENO) == 0 { show(isSecret ? String(repeating: "*", count: answer.count) : answer) }
        set(answer)
        for await state in field.statePublisher.values {
            for error in state.errors { show("  ✗ \(error.message)") }
            if !state.isPending { break }
            show("  … checking")
        }
    } while !field.isValid
}

if let argument: String = CommandLine.arguments.dropFirst().first {
    guard argument == "--help" || argument == "-h" else { fail("unknown argument \(argument); try --help", status: 2) }
    show(usage)
    exit(0)
}

let form = SignUpForm()
// A window would enable its button here.
let readiness: AnyCancellable = form.whole.canSubmit.sink { if $0 { show("The form is ready to submit.") } }

await ask("User name", form.freeName) { form.name = $0.trimmingCharacters(in: .whitespaces) }
await ask("E-mail", form.$email) { form.email = $0 }
await ask("Website (optional)", form.$website) { form.website = $0 }
await ask("Password", form.$password, isSecret: true) { form.password = $0 }
await ask("Password again", form.confirmed, isSecret: true) { form.confirmation = $0 }
show("Welcome, \(form.name).")
readiness.cancel()
