import Stream

extension Validation where Value: Sendable {
    /// Adds a rule whose answer takes time: the first value of the publisher that `isValid` returns.
    ///
    /// Once a value has met the earlier rules it is pending. It is asked about when it has stood for `debounce`, and a
    /// change cancels the question. The answer arrives on `scheduler`. If the publisher fails or ends without one, the
    /// error is `failureMessage`.
    ///
    /// Nothing is asked while nobody subscribes. Keep the result, since its subscribers share each question.
    @preconcurrency public func checking<S: Scheduler & Sendable, Answer: Publisher & SendableMetatype>(
        debounce: S.SchedulerTimeType.Stride, scheduler: S, errorMessage: String,
        failureMessage: String = "This could not be checked", isValid: @escaping @Sendable (Value) -> Answer
    ) -> Validation where Answer.Output == Bool, S.SchedulerTimeType.Stride: Sendable {
        awaitingVerdicts { value in
            Just(value).delay(for: debounce, scheduler: scheduler)
                .flatMap { value in
                    isValid(value).first()
                        .map { $0 ? [] : [ValidationError(message: errorMessage)] }
                        .catch { Just([ValidationError(message: failureMessage, underlyingError: $0)]) }
                        .replaceEmpty(with: [ValidationError(message: failureMessage)])
                }
                .receive(on: scheduler).eraseToAnyPublisher()
        }
    }

    /// Adds a rule whose answer takes time, and comes from an async closure.
    ///
    /// It behaves like the form that takes a publisher. A change cancels the closure's task, and a throw gives
    /// `failureMessage`.
    @preconcurrency public func checking<S: Scheduler & Sendable>(
        debounce: S.SchedulerTimeType.Stride, scheduler: S, errorMessage: String,
        failureMessage: String = "This could not be checked", isValid: @escaping @Sendable (Value) async throws -> Bool
    ) -> Validation where S.SchedulerTimeType.Stride: Sendable {
        checking(debounce: debounce, scheduler: scheduler, errorMessage: errorMessage, failureMessage: failureMessage) {
            (value: Value) -> TaskPublisher<Bool, any Error> in
            TaskPublisher { try await isValid(value) }
        }
    }

    private func awaitingVerdicts(
        from ask: @escaping @Sendable (Value) -> AnyPublisher<[ValidationError], Never>
    ) -> Validation {
        let verdict = Locked<Revision<[ValidationError]>?>(nil)
        let checks: AnyPublisher<AnyPublisher<Void, Never>, Never> = statePublisher.map { state in
            verdict.exchange(nil)
            guard state.isValid else { return Just(()).eraseToAnyPublisher() }
            return ask(state.value)
                .map { errors in announce { verdict.exchange(Revision(value: errors, number: state.revision)) } }
                .prepend(()).eraseToAnyPublisher()
        }.eraseToAnyPublisher()
        let signals: AnyPublisher<Void, Never> = checks.switchToLatest().share(replay: 1).eraseToAnyPublisher()
        return Validation(announce: announce) {
            var state: FieldState<Value> = read()
            guard state.isValid else { return state }
            if let verdict: Revision<[ValidationError]> = verdict.withLock({ $0 }), verdict.number == state.revision {
                state.errors = verdict.value
            } else {
                state.isPending = true
            }
            return state
        } changes: {
            signals
        }
    }
}
