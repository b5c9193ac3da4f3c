import Foundation
import Stream
import StreamTesting
import StreamValidation
import Testing

extension Recorder<[ValidationError], Never> {
    var messages: [[String]] { values.map { $0.map(\.message) } }
}

private enum PINRules: ValidationPreset {
    static let validators: [any Validator<String>] = [RegexValidator(regex: "[0-9]{4}", errorMessage: "Four digits")]
}
private typealias PIN<Value> = ValidatedAs<PINRules, Value>

@Suite struct FieldTests {
    final class Model: ObservableObject, @unchecked Sendable {  // Its fields guard themselves.
        @Validated([
            NotEmptyValidator(errorMessage: "Enter a PIN").validator,
            RegexValidator(regex: "[0-9]{4}", errorMessage: "Four digits").validator,
        ]) var pin: String? = nil
        @Email var email: String? = nil
        @Validated([RangeValidator(18..., errorMessage: "Too young")]) var age: Int?
        @Validated([RangeValidator(0...1, errorMessage: "A share")]) var share: Double = 0
        @Published var draft = Draft()
    }

    struct Draft: Equatable, Encodable, Sendable {
        @Validated([NotEmptyValidator(errorMessage: "Empty"), LengthValidator(...3, errorMessage: "Long")])
        var name = ""
        @Email(errorMessage: "No address") var email = ""
    }

    @Test func errorsComeInTheValidatorsOrder() {
        let model = Model()
        #expect(model.$pin.errors.map(\.localizedDescription) == ["Enter a PIN", "Four digits"])
        let changes = model.$pin.publisher.record()
        let current = model.$pin.currentPublisher.record()
        model.pin = "12"
        model.pin = "1234"
        #expect(changes.messages == [["Four digits"], []])
        #expect(current.messages == [["Enter a PIN", "Four digits"], ["Four digits"], []])
    }

    @Test func valuesOfAnyTypeAreKeptAsTyped() {
        let model = Model()
        #expect(!model.$age.isValid && model.$share.isValid)
        (model.email, model.age, model.share) = (" Ada@exa", 18, 1.5)
        #expect(model.email == " Ada@exa" && model.share == 1.5)
        #expect(!model.$email.isValid && model.$age.isValid && !model.$share.isValid)
        model.email = " Ada@example.com "
        #expect(model.email == " Ada@example.com " && model.$email.isValid)
    }

    @Test func aFieldIsOptionalOnlyIfDeclaredSo() {
        @Validated([NotEmptyValidator(errorMessage: "")]) var text = ""
        @Email var address = ""
        @Validated([ClosureValidator(errorMessage: "") { $0 != 1 }]) var number: Int? = nil
        @Validated([]) var free: Int? = nil
        #expect(type(of: text) == String.self && type(of: address) == String.self)
        #expect(!$number.isValid && $free.isValid)
    }

    @Test func validatorsRunOnlyForSubscribers() {
        let runs = Locked(0)
        let counting = ClosureValidator<Int>(errorMessage: "") { _ in
            runs.withLock { $0 += 1 }
            return true
        }
        @Validated([counting]) var number = 0
        let publisher = $number.publisher
        number = 1
        let recorder = publisher.record()
        #expect(runs.withLock { $0 } == 0)
        number = 2
        recorder.cancel()
        number = 3
        #expect(runs.withLock { $0 } == 1)
    }

    @Test func aSlowSubscriberEndsOnTheNewest() {
        let model = Model()
        let recorder = model.$pin.publisher.record(demand: .none)
        model.pin = ""
        model.pin = "1"
        recorder.request(.max(5))
        #expect(recorder.messages == [["Four digits"]])
    }

    @Test func aCopyHasItsOwnValuesAndErrors() throws {
        var original = Draft()
        var copy = original
        copy.name = "Ada"
        let recorder = original.$name.currentPublisher.record()
        copy.name = "Augusta"
        #expect(original.name == "" && original != copy)
        original.name = "Al"
        #expect(recorder.messages == [["Empty"], []])
        #expect(copy.$name.errors.map(\.message) == ["Long"])
        #expect(try JSONDecoder().decode([String: String].self, from: JSONEncoder().encode(copy))["name"] == "Augusta")
    }

    @Test func aSnapshotDoesNotSilenceSubscribers() {
        let model = Model()
        let recorder = model.draft.$name.publisher.record()
        let snapshot = model.draft
        model.draft.name = "Ada"
        #expect(snapshot.name == "" && snapshot.$name.errors.map(\.message) == ["Empty"])
        model.draft.name = "Augusta"
        #expect(recorder.messages == [[], ["Long"]])
    }

    @Test func aKeptValidationStaysCurrent() {
        var draft = Draft()
        let email = draft.$email
        #expect(email.errors.map(\.message) == ["No address"])
        draft.email = "a@example.com"
        #expect(email.isValid)
    }

    @Test func usersDefinePresets() {
        @PIN var optional: String?
        @PIN var plain = "1234"
        #expect($optional.errors.map(\.message) == ["Four digits"] && $plain.isValid)
        let recorder = $plain.statePublisher.record()
        plain = "1"
        #expect(recorder.values.map(\.value) == ["1234", "1"] && recorder.values.map(\.isValid) == [true, false])
    }

    @Test func theOwnerHearsBeforeAChange() {
        let model = Model()
        var seen: [String?] = []
        let token = model.objectWillChange.sink { seen.append(model.pin) }
        model.pin = "1"
        model.email = "a"
        token.cancel()
        #expect(seen == [nil, "1"])
    }

    @Test func aSinkMayReadAndSetTheFieldOfAClass() {
        let model = Model()
        var seen: [String?] = []
        let token = model.$email.publisher.sink { errors in
            seen.append(model.email)
            if !errors.isEmpty { model.email = "a@example.com" }
        }
        model.email = "a"
        token.cancel()
        #expect(seen == ["a", "a@example.com"])
    }

    @Test func threadsThatSetAtOnceEndOnTheStoredValue() {
        let model = Model()
        let recorder = model.$age.statePublisher.record()
        DispatchQueue.concurrentPerform(iterations: 400) { model.age = $0 }
        #expect(recorder.values.count == 401)
        #expect(recorder.values.last?.value == model.age)
    }

    @Test func subscribersDoNotKeepTheOwner() {
        var model: Model? = Model()
        weak let released = model
        let recorder = model?.$pin.publisher.record()
        model?.pin = "1234"
        model = nil
        #expect(released == nil && recorder?.messages == [[]])
    }
}
