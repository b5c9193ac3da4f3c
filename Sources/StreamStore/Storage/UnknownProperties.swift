import Foundation

// A stored body may have properties that the saving type does not know: they were renamed, or a newer program wrote them.
// They are what the body has, and loses on a trip through the type. A property that the type knows survives that trip, so
// setting it to nil still clears it.

extension RowCoder {
    /// A change in a body's keys. Saves often make the same one to many rows, which need not each take the trip.
    struct Edit: Hashable {
        enum Finding {
            case seenOnce, harmless, dependsOnRow
        }

        let type: ObjectIdentifier
        /// A digest of the keys that go, less that of those that come.
        let difference: UInt64
    }

    /// A dictionary's keys may make each row's edit a new one.
    private static let editLimit: Int = 256

    /// `new`, with the properties of `stored` that the type does not know, at any depth.
    func body<Root: Entity>(_ new: Data, keepingUnknownPropertiesOf stored: Data, as type: Root.Type) -> Data {
        let shape = Self.shape(of: stored)
        let edit = Edit(type: ObjectIdentifier(type), difference: shape &- Self.shape(of: new))
        guard edit.difference != 0, edits[edit] != .harmless else { return new }
        // A row that does not decode is taken to know what is being saved, and no more.
        let seen = Self.hasEveryKey(of: stored, new) ? nil : (try? body(of: decode(type, from: stored))) ?? new
        guard let seen, Self.shape(of: seen) != shape, !Self.hasEveryKey(of: stored, seen) else {
            note(edit, isHarmless: (try? decode(type, from: stored)).map { !Self.hasVariants($0) } ?? false)
            return new
        }
        guard let old = JSONTree(stored), let known = JSONTree(seen), let tree = JSONTree(new) else { return new }
        func merged(keeping isKept: (JSONTree.Text) -> Bool) -> Data {
            Data(tree.keeping(old, beyond: known, where: isKept).text())
        }
        var keys: Set<JSONTree.Text> = []
        let all = merged {
            keys.insert($0)
            return true
        }
        func readsAsNew(_ body: Data) -> Bool {
            (try? self.body(of: decode(type, from: body))).map { isSame($0, new, as: type) } ?? false
        }
        if keys.isEmpty || readsAsNew(all) { return all }
        // The type reads some of them without writing them, as it may an earlier name. Those would undo the save.
        let harmless = keys.filter { key in readsAsNew(merged { $0 == key }) }
        let rest = merged(keeping: harmless.contains)
        return readsAsNew(rest) ? rest : new
    }

    /// Notes an edit that has lost nothing in one row. The question is worth its cost only for one that comes again.
    private func note(_ edit: Edit, isHarmless: @autoclosure () -> Bool) {
        if edits.count >= Self.editLimit { edits.removeAll() }
        switch edits[edit] {
        case nil: edits[edit] = .seenOnce
        case .seenOnce: edits[edit] = isHarmless() ? .harmless : .dependsOnRow
        case .harmless, .dependsOnRow: break
        }
    }

    /// Whether it holds a class or an enum with a payload, whose other kinds may not know the same keys.
    private static func hasVariants(_ value: Any) -> Bool {
        guard !(value is any FieldValue) else { return false }
        let mirror = Mirror(reflecting: value)
        if mirror.displayStyle == .class || mirror.displayStyle == .enum && !mirror.children.isEmpty { return true }
        return mirror.children.contains { hasVariants($0.value) }
    }

    /// A digest of all the keys, in any order.
    private static func shape(of json: Data) -> UInt64 {
        var sum: UInt64 = 0
        forEachKeyPath(in: json) { sum &+= $0 }
        return sum
    }

    private static func hasEveryKey(of stored: Data, _ new: Data) -> Bool {
        var missing: Set<UInt64> = []
        forEachKeyPath(in: stored) { missing.insert($0) }
        forEachKeyPath(in: new) { missing.remove($0) }
        return missing.isEmpty
    }

    /// Gives a digest of each key together with those of the objects around it.
    private static func forEachKeyPath(in json: Data, _ body: (UInt64) -> Void) {
        json.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            var outer: [UInt64] = []
            var (parent, key, text, index): (UInt64, UInt64, Range<Int>, Int) = (0, 0, 0..<0, 1)
            while index < bytes.count {
                switch bytes[index] {
                case UInt8(ascii: "\""):
                    let start = index
                    repeat {
                        index += bytes[index] == UInt8(ascii: "\\") ? 2 : 1
                    } while index < bytes.count && bytes[index] != UInt8(ascii: "\"")
                    text = start..<index
                case UInt8(ascii: ":"):
                    key = bytes[text].reduce(parent) { ($0 ^ UInt64($1)) &* 0x9E37_79B9_7F4A_7C15 }
                    key = (key ^ key >> 32) &* 0xD6E8_FEB8_6659_FD93
                    key ^= key >> 32
                    body(key)
                case UInt8(ascii: "{"):
                    outer.append(parent)
                    parent = key
                case UInt8(ascii: "}"): (key, parent) = (parent, outer.popLast() ?? 0)
                default: break
                }
                index += 1
            }
        }
    }
}

extension JSONTree {
    /// This value, with the members that `old` has and `known` lacks.
    fileprivate func keeping(_ old: JSONTree, beyond known: JSONTree, where isKept: (Text) -> Bool) -> JSONTree {
        switch (self, old, known) {
        case (.object(var members), .object(let old), .object(let known)):
            let known = Dictionary(known) { first, _ in first }
            let places = Dictionary(zip(members.map(\.key), members.indices)) { first, _ in first }
            for (key, value) in old {
                if let place = places[key], let seen = known[key] {
                    members[place].value = members[place].value.keeping(value, beyond: seen, where: isKept)
                } else if places[key] == nil, known[key] == nil, isKept(key) {
                    members.append((key, value))
                }
            }
            return .object(members)
        case (.array(let elements), .array(let old), .array(let known)) where old.count == known.count:
            guard old.contains(where: \.hasKeys) else { return self }
            let originals = Self.originals(of: known, in: old)
            return .array(
                zip(elements, Self.origins(of: elements, in: known)).map { element, origin in
                    origin.map { element.keeping(originals[$0], beyond: known[$0], where: isKept) } ?? element
                })
        default: return self
        }
    }

    /// Which of `known` each element was: the one with its `id` or its content, or else the one that stood in its place.
    private static func origins(of elements: [JSONTree], in known: [JSONTree]) -> [Int?] {
        var places = Dictionary(grouping: known.indices.reversed()) { known[$0].identity }
        var origins = elements.map { places[$0.identity]?.popLast() }
        let (edited, vacated) = (origins.indices.filter { origins[$0] == nil }, places.values.joined().sorted())
        guard edited.count == vacated.count else { return origins }
        for (element, origin) in zip(edited, vacated) where elements[element].id == nil { origins[element] = origin }
        return origins
    }

    /// The stored form of each of `known`. A set comes back in another order.
    private static func originals(of known: [JSONTree], in old: [JSONTree]) -> [JSONTree] {
        var free = Set(old.indices)
        return known.indices.map { index in
            let isInPlace = free.contains(index) && old[index].hasScalars(of: known[index])
            let place = isInPlace ? index : free.first { old[$0].hasScalars(of: known[index]) } ?? index
            free.remove(place)
            return old[place]
        }
    }

    private var id: JSONTree? { self["\"id\"".utf8] }
    private var identity: [UInt8] { (id ?? self).text(sortsKeys: true) }

    private var hasKeys: Bool {
        switch self {
        case .scalar: false
        case .array(let elements): elements.contains(where: \.hasKeys)
        case .object: true
        }
    }

    private subscript(key: some Sequence<UInt8>) -> JSONTree? {
        guard case .object(let members) = self else { return nil }
        return members.first { $0.key.elementsEqual(key) }?.value
    }

    /// Whether the two agree wherever both have a value, outside arrays.
    private func hasScalars(of other: JSONTree) -> Bool {
        switch (self, other) {
        case (.scalar(let text), .scalar(let other)): text == other
        case (.object, .object(let members)): members.allSatisfy { self[$0.key]?.hasScalars(of: $0.value) ?? true }
        default: true
        }
    }
}
