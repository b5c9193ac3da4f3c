/// An outlet that delivers on a scheduler, in order, without making its senders wait for the subscriber.
///
/// Its parts guard themselves.
@usableFromInline final class ScheduledOutlet<Output, Failure: Error>: @unchecked Sendable {
    @usableFromInline typealias Event = Subscribers.Event<Output, Failure>

    @usableFromInline let outlet: Outlet<Output, Failure>
    @usableFromInline let mailbox: Mailbox<Event> = Mailbox()
    @usableFromInline let schedule: (@escaping () -> Void) -> Void
    @usableFromInline let dropsUnrequested: Bool

    /// With `dropsUnrequested`, a value that finds no demand when its turn comes is dropped, not held.
    @inlinable init<S: Subscriber<Output, Failure>, Context: Scheduler>(
        _ subscriber: S, on scheduler: Context, options: Context.SchedulerOptions?, dropsUnrequested: Bool = false
    ) {
        self.schedule = { scheduler.schedule(options: options, $0) }
        self.outlet = Outlet(subscriber, schedule: schedule)
        self.dropsUnrequested = dropsUnrequested
        outlet.inlets.onClose { [mailbox] in mailbox.close() }
    }

    /// Delivers `event` on the scheduler.
    @inlinable func post(_ event: Event) {
        if mailbox.post(event) { scheduleFlush() }
    }

    /// Gives `event` its place in the order. That is safe under a lock; a flush must follow outside it.
    @inlinable func enqueue(_ event: Event) {
        _ = mailbox.post(event)
    }

    @inlinable func scheduleFlush() {
        schedule { self.flush() }
    }

    /// Delivers what is queued. Call it on the scheduler only.
    @inlinable func flush() {
        mailbox.drain { event in
            switch event {
            case .value(let value): if dropsUnrequested { outlet.sendIfRequested(value) } else { outlet.send(value) }
            case .completion(let completion): outlet.send(completion: completion)
            }
        }
    }
}
