// Merging more sources into a merge widens it instead of nesting it, so that they share one outlet.

extension Publishers.Merge {
    /// Widens the merge to three sources.
    @inlinable public func merge<C: Publisher<Output, Failure>>(with c: C) -> Publishers.Merge3<A, B, C> {
        Publishers.Merge3(a, b, c)
    }

    /// Widens the merge to four sources.
    @inlinable public func merge<C: Publisher<Output, Failure>, D: Publisher<Output, Failure>>(with c: C, _ d: D)
        -> Publishers.Merge4<A, B, C, D>
    {
        Publishers.Merge4(a, b, c, d)
    }

    /// Widens the merge to five sources.
    @inlinable
    public func merge<C: Publisher<Output, Failure>, D: Publisher<Output, Failure>, E: Publisher<Output, Failure>>(
        with c: C, _ d: D, _ e: E
    ) -> Publishers.Merge5<A, B, C, D, E> {
        Publishers.Merge5(a, b, c, d, e)
    }

    /// Widens the merge to six sources.
    @inlinable
    public func merge<
        C: Publisher<Output, Failure>, D: Publisher<Output, Failure>, E: Publisher<Output, Failure>,
        F: Publisher<Output, Failure>
    >(with c: C, _ d: D, _ e: E, _ f: F) -> Publishers.Merge6<A, B, C, D, E, F> {
        Publishers.Merge6(a, b, c, d, e, f)
    }

    /// Widens the merge to seven sources.
    @inlinable
    public func merge<
        C: Publisher<Output, Failure>, D: Publisher<Output, Failure>, E: Publisher<Output, Failure>,
        F: Publisher<Output, Failure>, G: Publisher<Output, Failure>
    >(with c: C, _ d: D, _ e: E, _ f: F, _ g: G) -> Publishers.Merge7<A, B, C, D, E, F, G> {
        Publishers.Merge7(a, b, c, d, e, f, g)
    }

    /// Widens the merge to eight sources.
    @inlinable
    public func merge<
        C: Publisher<Output, Failure>, D: Publisher<Output, Failure>, E: Publisher<Output, Failure>,
        F: Publisher<Output, Failure>, G: Publisher<Output, Failure>, H: Publisher<Output, Failure>
    >(with c: C, _ d: D, _ e: E, _ f: F, _ g: G, _ h: H) -> Publishers.Merge8<A, B, C, D, E, F, G, H> {
        Publishers.Merge8(a, b, c, d, e, f, g, h)
    }
}

extension Publishers.Merge3 {
    /// Widens the merge to four sources.
    @inlinable public func merge<D: Publisher<Output, Failure>>(with d: D) -> Publishers.Merge4<A, B, C, D> {
        Publishers.Merge4(a, b, c, d)
    }

    /// Widens the merge to five sources.
    @inlinable public func merge<D: Publisher<Output, Failure>, E: Publisher<Output, Failure>>(with d: D, _ e: E)
        -> Publishers.Merge5<A, B, C, D, E>
    {
        Publishers.Merge5(a, b, c, d, e)
    }

    /// Widens the merge to six sources.
    @inlinable
    public func merge<D: Publisher<Output, Failure>, E: Publisher<Output, Failure>, F: Publisher<Output, Failure>>(
        with d: D, _ e: E, _ f: F
    ) -> Publishers.Merge6<A, B, C, D, E, F> {
        Publishers.Merge6(a, b, c, d, e, f)
    }

    /// Widens the merge to seven sources.
    @inlinable
    public func merge<
        D: Publisher<Output, Failure>, E: Publisher<Output, Failure>, F: Publisher<Output, Failure>,
        G: Publisher<Output, Failure>
    >(with d: D, _ e: E, _ f: F, _ g: G) -> Publishers.Merge7<A, B, C, D, E, F, G> {
        Publishers.Merge7(a, b, c, d, e, f, g)
    }

    /// Widens the merge to eight sources.
    @inlinable
    public func merge<
        D: Publisher<Output, Failure>, E: Publisher<Output, Failure>, F: Publisher<Output, Failure>,
        G: Publisher<Output, Failure>, H: Publisher<Output, Failure>
    >(with d: D, _ e: E, _ f: F, _ g: G, _ h: H) -> Publishers.Merge8<A, B, C, D, E, F, G, H> {
        Publishers.Merge8(a, b, c, d, e, f, g, h)
    }
}

extension Publishers.Merge4 {
    /// Widens the merge to five sources.
    @inlinable public func merge<E: Publisher<Output, Failure>>(with e: E) -> Publishers.Merge5<A, B, C, D, E> {
        Publishers.Merge5(a, b, c, d, e)
    }

    /// Widens the merge to six sources.
    @inlinable public func merge<E: Publisher<Output, Failure>, F: Publisher<Output, Failure>>(with e: E, _ f: F)
        -> Publishers.Merge6<A, B, C, D, E, F>
    {
        Publishers.Merge6(a, b, c, d, e, f)
    }

    /// Widens the merge to seven sources.
    @inlinable
    public func merge<E: Publisher<Output, Failure>, F: Publisher<Output, Failure>, G: Publisher<Output, Failure>>(
        with e: E, _ f: F, _ g: G
    ) -> Publishers.Merge7<A, B, C, D, E, F, G> {
        Publishers.Merge7(a, b, c, d, e, f, g)
    }

    /// Widens the merge to eight sources.
    @inlinable
    public func merge<
        E: Publisher<Output, Failure>, F: Publisher<Output, Failure>, G: Publisher<Output, Failure>,
        H: Publisher<Output, Failure>
    >(with e: E, _ f: F, _ g: G, _ h: H) -> Publishers.Merge8<A, B, C, D, E, F, G, H> {
        Publishers.Merge8(a, b, c, d, e, f, g, h)
    }
}

extension Publishers.Merge5 {
    /// Widens the merge to six sources.
    @inlinable public func merge<F: Publisher<Output, Failure>>(with f: F) -> Publishers.Merge6<A, B, C, D, E, F> {
        Publishers.Merge6(a, b, c, d, e, f)
    }

    /// Widens the merge to seven sources.
    @inlinable public func merge<F: Publisher<Output, Failure>, G: Publisher<Output, Failure>>(with f: F, _ g: G)
        -> Publishers.Merge7<A, B, C, D, E, F, G>
    {
        Publishers.Merge7(a, b, c, d, e, f, g)
    }

    /// Widens the merge to eight sources.
    @inlinable
    public func merge<F: Publisher<Output, Failure>, G: Publisher<Output, Failure>, H: Publisher<Output, Failure>>(
        with f: F, _ g: G, _ h: H
    ) -> Publishers.Merge8<A, B, C, D, E, F, G, H> {
        Publishers.Merge8(a, b, c, d, e, f, g, h)
    }
}

extension Publishers.Merge6 {
    /// Widens the merge to seven sources.
    @inlinable public func merge<G: Publisher<Output, Failure>>(with g: G) -> Publishers.Merge7<A, B, C, D, E, F, G> {
        Publishers.Merge7(a, b, c, d, e, f, g)
    }

    /// Widens the merge to eight sources.
    @inlinable public func merge<G: Publisher<Output, Failure>, H: Publisher<Output, Failure>>(with g: G, _ h: H)
        -> Publishers.Merge8<A, B, C, D, E, F, G, H>
    {
        Publishers.Merge8(a, b, c, d, e, f, g, h)
    }
}

extension Publishers.Merge7 {
    /// Widens the merge to eight sources.
    @inlinable public func merge<H: Publisher<Output, Failure>>(with h: H) -> Publishers.Merge8<A, B, C, D, E, F, G, H>
    {
        Publishers.Merge8(a, b, c, d, e, f, g, h)
    }
}
