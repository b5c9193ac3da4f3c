import Dispatch
import Stream
import StreamValidation

/// The fields of the form and their rules. It knows nothing of the terminal.
final class SignUpForm {
    static let takenNames: [String] = ["admin", "root", "guest"]

    @Validated([
        LengthValidator(3...20, errorMessage: "Use 3 to 20 characters"),
        RegexValidator(regex: #"\w*"#, errorMessage: "Use only letters, digits and _"),
    ]) var name: String = ""
    @Email var email: String = ""
    @Validated([URLValidator(errorMessage: "Enter an address such as https://example.com, or nothing").onlyWhenFilledIn]
    )
    var website: String = ""
    @Validated([
        LengthValidator(8..., errorMessage: "Use at least 8 characters"),
        ClosureValidator(errorMessage: "Include a digit") { $0.contains(where: \.isNumber) },
    ]) var password: String = ""
    @Validated([]) var confirmation: String = ""

    private(set) lazy var freeName: Validation<String> = $name.checking(
        debounce: .milliseconds(100), scheduler: DispatchQueue.main, errorMessage: "That name is taken"
    ) { name in
        // A real form would ask its server here.
        try await Task.sleep(for: .milliseconds(100))
        return !SignUpForm.takenNames.contains(name.lowercased())
    }

    private(set) lazy var confirmed: Validation<String> = $confirmation.matching(
        $password, errorMessage: "The passwords differ")

    private(set) lazy var whole = FormValidation(freeName, $email, $website, $password, confirmed)
}
