import Observation
import Stream
import StreamTesting
import StreamValidation
import Testing

@Observable private final class SignUp {
    @ObservationIgnored @Validated([NotEmptyValidator(errorMessage: "Enter a name")]) var name: String = ""
    @ObservationIgnored @Email var email: String = ""
    @ObservationIgnored @Validated([]) var confirmation: String = ""
}

@Suite struct FieldObservationTests {
    private let form = SignUp()

    private func isRedrawn(_ view: () -> some Any, by change: () -> Void) -> Bool {
        let hasChanged = Locked(false)
        _ = withObservationTracking(view) { hasChanged.exchange(true) }
        change()
        return hasChanged.withLock { $0 }
    }

    @Test func aViewFollowsTheFieldsThatItRead() {
        #expect(isRedrawn({ form.name }, by: { form.name = "Ada" }))
        #expect(isRedrawn({ form.$name.errors }, by: { form.name = "" }))
        #expect(isRedrawn({ form.$email.isValid }, by: { form.email = "ada@example.com" }))
        #expect(!isRedrawn({ (form.name, form.$name.errors) }, by: { form.email = "" }))
    }

    @Test func storedRulesAndFormsAreTracked() {
        let confirmed = form.$confirmation.matching(form.$email, errorMessage: "They differ")
        let whole = FormValidation(form.$name, confirmed)
        #expect(isRedrawn({ confirmed.errors }, by: { form.email = "a" }))
        #expect(isRedrawn({ whole.isValid }, by: { form.name = "Ada" }))
        #expect(isRedrawn({ whole.isValid }, by: { form.confirmation = "a" }))
    }

    @Test func anAsyncAnswerRedraws() {
        let scheduler = VirtualScheduler()
        let free = form.$name.checking(debounce: .seconds(1), scheduler: scheduler, errorMessage: "Taken") {
            Just($0 != "admin")
        }
        let subscription = free.publisher.sink { _ in }
        form.name = "admin"
        #expect(isRedrawn({ free.isPending }, by: { scheduler.advance(by: .seconds(1)) }))
        #expect(free.errors.map(\.message) == ["Taken"])
        subscription.cancel()
    }
}
