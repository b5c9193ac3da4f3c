/// Why lines may be missing or may repeat. `Restart` is public and cannot gain cases, so each is reported as one of those.
enum RestartCause: CustomStringConvertible {
    case stalePosition, missingFile, truncation, incompleteCopy, replacement

    var restart: FileTailPublisher.Restart {
        switch self {
        case .stalePosition, .missingFile: .stalePosition
        case .truncation, .incompleteCopy, .replacement: .truncation
        }
    }

    var description: String {
        switch self {
        case .stalePosition: "No plain file has the saved position any more, so lines may be missing or may repeat."
        case .missingFile: "A rotated file may have been compressed or deleted unread, so lines may be missing."
        case .truncation: "The file was truncated and no copy of it was found, so lines may be missing."
        case .incompleteCopy: "The file was written to between its copy and its truncation, so lines may be missing."
        case .replacement: "This file starts with the same lines as the one before it, so lines may repeat."
        }
    }
}
