import Dispatch

// Beside Combine, Apple's Dispatch declares this much itself.
#if !canImport(Combine)
    extension DispatchQueue {
        /// A point on the system's monotonic clock.
        public struct SchedulerTimeType: Strideable, Hashable, Codable, Sendable {
            /// A span of time.
            public typealias Stride = SchedulerDuration

            /// The point as Dispatch's own type.
            public var dispatchTime: DispatchTime

            /// Wraps `time`.
            public init(_ time: DispatchTime) {
                dispatchTime = time
            }

            /// Reads the nanoseconds since the system started.
            public init(from decoder: any Decoder) throws {
                self.init(DispatchTime(uptimeNanoseconds: try UInt64(from: decoder)))
            }

            /// Writes the nanoseconds since the system started.
            public func encode(to encoder: any Encoder) throws {
                try dispatchTime.uptimeNanoseconds.encode(to: encoder)
            }

            /// The time from this point to `other`.
            public func distance(to other: Self) -> Stride { other.uptime - uptime }

            /// The point that lies `n` later.
            public func advanced(by n: Stride) -> Self {
                let sum: Int64 = (uptime + n).magnitude
                // Dispatch reads zero as "now".
                return Self(sum == .max ? .distantFuture : DispatchTime(uptimeNanoseconds: UInt64(Swift.max(sum, 1))))
            }

            /// Hashes the point.
            public func hash(into hasher: inout Hasher) { hasher.combine(uptime) }

            private var uptime: Stride { Stride(nanoseconds: Int64(clamping: dispatchTime.uptimeNanoseconds)) }
        }

        /// The settings of an action on a queue.
        ///
        /// They are plain values, apart from the group, which is thread-safe.
        public struct SchedulerOptions: @unchecked Sendable {
            /// The action's quality of service.
            public var qos: DispatchQoS
            /// The action's flags, such as `barrier`.
            public var flags: DispatchWorkItemFlags
            /// The group that an action without a date joins.
            public var group: DispatchGroup?

            /// Creates the settings.
            public init(qos: DispatchQoS = .unspecified, flags: DispatchWorkItemFlags = [], group: DispatchGroup? = nil)
            {
                self.qos = qos
                self.flags = flags
                self.group = group
            }
        }

        /// The current time.
        public var now: SchedulerTimeType { SchedulerTimeType(.now()) }

        /// Zero.
        public var minimumTolerance: SchedulerDuration { .zero }

        /// Runs `action` on the queue.
        public func schedule(options: SchedulerOptions?, _ action: @escaping () -> Void) {
            nonisolated(unsafe) let action: () -> Void = action
            async(group: options?.group, qos: options?.qos ?? .unspecified, flags: options?.flags ?? []) { action() }
        }

        /// Runs `action` on the queue at `date`.
        public func schedule(
            after date: SchedulerTimeType, tolerance: SchedulerDuration, options: SchedulerOptions?,
            _ action: @escaping () -> Void
        ) {
            guard now.distance(to: date) < .century else { return }
            nonisolated(unsafe) let action: () -> Void = action
            asyncAfter(deadline: date.dispatchTime, qos: options?.qos ?? .unspecified, flags: options?.flags ?? []) {
                action()
            }
        }
    }
#endif
