/// The waiting actions of a virtual scheduler, by date and then by order of scheduling.
///
/// Tests are mostly built without optimization, where generic collections are slow. So this is a pairing heap of plain
/// nodes, which adds in constant time and removes any job in logarithmic time.
final class Agenda {
    final class Job {
        @exclusivity(unchecked) fileprivate var due: Int64
        @exclusivity(unchecked) fileprivate var order: Int = 0
        @exclusivity(unchecked) fileprivate var action: (() -> Void)?
        @exclusivity(unchecked) fileprivate var firstChild: Job?
        @exclusivity(unchecked) fileprivate var nextSibling: Job?
        /// The parent of a first child, or else the sibling before.
        @exclusivity(unchecked) fileprivate unowned(unsafe) var previous: Job?
        fileprivate let interval: Int64?

        fileprivate init(due: Int64, interval: Int64?, action: @escaping () -> Void) {
            self.due = due
            self.interval = interval
            self.action = action
        }
    }

    @exclusivity(unchecked) var now: Int64 = 0
    @exclusivity(unchecked) private(set) var count: Int = 0
    @exclusivity(unchecked) private var root: Job?
    @exclusivity(unchecked) private var lastOrder: Int = 0

    deinit {
        // One by one, since releasing a long chain at once would overflow the stack.
        while let job: Job = root { _ = remove(job) }
    }

    func add(at date: Int64, every interval: Int64?, _ action: @escaping () -> Void) -> Job {
        let job: Job = Job(due: date < now ? now : date, interval: interval, action: action)
        insert(job)
        count += 1
        return job
    }

    /// Returns the job's action, so that the caller can release it outside its lock.
    func remove(_ job: Job) -> (() -> Void)? {
        guard let action: () -> Void = job.action else { return nil }
        job.action = nil
        unlink(job)
        count -= 1
        return action
    }

    /// A date that has saturated never comes.
    func hasWork(until end: Int64) -> Bool {
        guard let root else { return false }
        return root.due <= end && root.due != Int64.max
    }

    /// Moves the time to the first job that is due by `end`, and returns its action.
    func takeNext(until end: Int64) -> (() -> Void)? {
        guard hasWork(until: end), let job: Job = root else { return nil }
        if job.due > now { now = job.due }
        guard let interval: Int64 = job.interval else { return remove(job) }
        unlink(job)
        job.due = interval > Int64.max - job.due ? Int64.max : job.due + interval
        insert(job)
        return job.action
    }

    private func insert(_ job: Job) {
        lastOrder += 1
        job.order = lastOrder
        root = meld(job, root)
    }

    private func unlink(_ job: Job) {
        let children: Job? = meldChildren(of: job)
        guard let previous: Job = job.previous else {
            root = children
            return
        }
        if previous.firstChild === job {
            previous.firstChild = job.nextSibling
        } else {
            previous.nextSibling = job.nextSibling
        }
        job.nextSibling?.previous = previous
        job.previous = nil
        job.nextSibling = nil
        if let children { root = meld(children, root) }
    }

    /// Melds the children in pairs from the left, and then the pairs from the right.
    private func meldChildren(of job: Job) -> Job? {
        var pairs: Job?
        var rest: Job? = job.firstChild
        job.firstChild = nil
        while let first: Job = rest {
            let second: Job? = first.nextSibling
            rest = second?.nextSibling
            let pair: Job = meld(first, second)
            pair.nextSibling = pairs
            pairs = pair
        }
        var heap: Job?
        while let pair: Job = pairs {
            pairs = pair.nextSibling
            heap = meld(pair, heap)
        }
        return heap
    }

    private func meld(_ first: Job, _ second: Job?) -> Job {
        var parent: Job = first
        if var child: Job = second {
            if child.due < first.due || child.due == first.due && child.order < first.order {
                parent = child
                child = first
            }
            child.nextSibling = parent.firstChild
            child.nextSibling?.previous = child
            child.previous = parent
            parent.firstChild = child
        }
        parent.previous = nil
        parent.nextSibling = nil
        return parent
    }
}
