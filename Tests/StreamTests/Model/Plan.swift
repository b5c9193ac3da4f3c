/// A random pipeline as plain data, so that one which fails can be made smaller.
struct Plan {
    struct Step {
        var choice: RandomPipeline.Choice
        var n: Int
        var partner: Plan
    }

    var values: [Int] = []
    var fails = false
    var steps: [Step] = []

    init() {}

    init(using random: inout SeededGenerator, depth: Int) {
        values = (0..<Int.random(in: 0...(Bool.random(using: &random) ? 6 : 80), using: &random)).map { _ in
            .random(in: 0..<6, using: &random)
        }
        fails = Int.random(in: 0..<4, using: &random) == 0
        for _ in 0..<Int.random(in: 0...depth, using: &random) {
            let choice = RandomPipeline.Choice.all.randomElement(using: &random)!
            let partner = choice.hasPartner ? Plan(using: &random, depth: depth / 2) : Plan()
            steps.append(Step(choice: choice, n: .random(in: 1...5, using: &random), partner: partner))
        }
    }

    /// The plans that are one change smaller, the boldest first.
    var smaller: [Plan] {
        func changed(_ change: (inout Plan) -> Void) -> Plan {
            var plan = self
            change(&plan)
            return plan
        }
        var plans = steps.indices.map { index in changed { $0.steps.remove(at: index) } }
        if values.count > 1 { plans.append(changed { $0.values.removeLast(values.count / 2) }) }
        if !values.isEmpty { plans += [changed { $0.values.removeLast() }, changed { $0.values.removeFirst() }] }
        if fails { plans.append(changed { $0.fails = false }) }
        for (index, step) in steps.enumerated() {
            plans += step.partner.smaller.map { partner in changed { $0.steps[index].partner = partner } }
        }
        return plans
    }

    /// The smallest plan that this leads to for which `isFaulty` still holds.
    func shrunk(while isFaulty: (Plan) async -> Bool) async -> Plan {
        for plan in smaller where await isFaulty(plan) { return await plan.shrunk(while: isFaulty) }
        return self
    }
}
