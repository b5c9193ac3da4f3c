/// The kind of an upstream, remembered since finding out visits every step. A gate guards it.
@usableFromInline struct SourceSurvey {
    /// Work is assumed until a value has come, by when the upstream is complete enough to be asked.
    @usableFromInline var kind = SourceKind.channel
    @usableFromInline var values = 0

    @usableFromInline init() {}

    /// It asks again whenever the count has doubled, in case a source has been replaced.
    @inlinable mutating func noteValue(from inlet: Inlet) {
        if values & (values &- 1) == 0 { kind = inlet.sourceKind }
        values &+= 1
    }
}
