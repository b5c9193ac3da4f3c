import Stream

/// What a lookup found.
struct Results: Sendable {
    let query: String
    let matches: [String]
}

/// The chemical elements, behind a delay that stands in for a server.
enum Catalog {
    private static let names: [Substring] = """
        hydrogen helium lithium beryllium boron carbon nitrogen oxygen fluorine neon sodium magnesium aluminium silicon
        phosphorus sulfur chlorine argon potassium calcium scandium titanium vanadium chromium manganese iron cobalt
        nickel copper zinc gallium germanium arsenic selenium bromine krypton rubidium strontium yttrium zirconium
        niobium molybdenum technetium ruthenium rhodium palladium silver cadmium indium tin antimony tellurium iodine
        xenon caesium barium lanthanum cerium praseodymium neodymium promethium samarium europium gadolinium terbium
        dysprosium holmium erbium thulium ytterbium lutetium hafnium tantalum tungsten rhenium osmium iridium platinum
        gold mercury thallium lead bismuth polonium astatine radon francium radium actinium thorium protactinium uranium
        neptunium plutonium americium curium berkelium californium einsteinium fermium mendelevium nobelium lawrencium
        rutherfordium dubnium seaborgium bohrium hassium meitnerium darmstadtium roentgenium copernicium nihonium
        flerovium moscovium livermorium tennessine oganesson
        """.split(whereSeparator: \.isWhitespace)

    /// Cancelling the subscription cancels the task, which ends the sleep early.
    static func lookUp(_ query: String) -> TaskPublisher<Results, Never> {
        TaskPublisher {
            try? await Task.sleep(for: .milliseconds(400))
            return Results(query: query, matches: names.filter { $0.contains(query) }.map(String.init))
        }
    }
}
