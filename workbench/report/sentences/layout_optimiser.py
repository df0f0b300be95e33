"""The words for what the optimiser did, and for what it had to leave."""

from workbench.core.block import Role
from workbench.layout.optimise import LayoutChange, Obstacle
from workbench.report.sentences import Sentences


def _passage_to_turn(title: str, old_role: Role, new_role: Role) -> str:
    change = "" if new_role is old_role else f", where {old_role} text becomes {new_role} text"
    return f"Moved “{title}”, which changes on every call, to the last message{change}."


SENTENCES: Sentences = {
    LayoutChange.PASSAGE_MOVED: "Moved “{title}”, which changes {rate:when}, below text that changes less often.",
    LayoutChange.PASSAGE_TO_TURN: _passage_to_turn,
    LayoutChange.BLOCK_SPLIT: "Started a new block at “{title}”, so that a breakpoint can go just before it.",
    LayoutChange.POINTER_LEFT: "Check the words “{phrase}”: they may point the wrong way, because “{title}” has moved.",
    LayoutChange.BREAKPOINT_ADDED: "Added a {lifetime.label} breakpoint after “{title}”.",
    LayoutChange.BREAKPOINT_REMOVED: "Removed the breakpoint after “{title}”.",
    LayoutChange.CHANGING_BREAKPOINT_REMOVED: "Removed the breakpoint after “{title}”: it followed changing text.",
    LayoutChange.IDLE_BREAKPOINT_REMOVED: "Removed the breakpoint after “{title}”: it cost more than it saved.",
    LayoutChange.TOOLS_STEADIED: "Listed the tools in the same order on every call, with any occasional ones last.",
    LayoutChange.BREAKPOINT_SHORTENED: "Set the breakpoint after “{title}” to {lifetime.label}.",
    LayoutChange.AUTOMATIC_ADDED: "Switched on caching with top-level cache_control.",
    LayoutChange.AUTOMATIC_REMOVED: "Removed top-level cache_control.",
    LayoutChange.CHANGING_AUTOMATIC_REMOVED: ("Removed top-level cache_control, which cached text that changes."),
    LayoutChange.EXPLICIT_MODE: ("Set prompt_cache_options.mode to explicit, so that text that changes is not cached."),
    LayoutChange.REJECTION_REPAIRED: "{change} {reason:capitalised}.",
    LayoutChange.INSTRUCTIONS_TO_MESSAGE: (
        "Turned instructions into a developer message, because instructions can take no breakpoint."
    ),
    LayoutChange.CACHE_KEY_CUT: "Cut prompt_cache_key to “{key}”, the part that stays the same.",
    LayoutChange.CACHE_KEY_REMOVED: "Removed prompt_cache_key, which was new on every call.",
    LayoutChange.TIDIED: "{label}, as asked.",
    Obstacle.WOVEN: (
        "“{title}” changes {rate:when}, but may need the text around it, so it cannot move. "
        "The tidy-up “references” would put a name there, and the value at the end."
    ),
    Obstacle.NO_PLACE: (
        "“{title}” changes {rate:when}, but no place further down is sure to keep the prompt's meaning. "
        "Choose a place behind the fixed text, and move it there by hand."
    ),
    Obstacle.BOUND_THINKING: (
        "Nothing before the last thinking block was edited, as the provider refuses a request with such an edit."
    ),
    Obstacle.PINNED: "“{title}” changes {rate:when}, but is pinned.",
    Obstacle.PINNED_UNMARKED: "“{title}” is pinned, so it was not given a breakpoint.",
    Obstacle.PINNED_BREAKPOINT: "{reason:capitalised}. “{title}” is pinned, so its breakpoint was left.",
    Obstacle.NO_RETENTION: "The layout's retention is none, so no breakpoints were placed.",
    Obstacle.NO_ROOM_FOR_BREAKPOINT: "B has no room for A's breakpoint. {reason:capitalised}",
    Obstacle.REJECTED: "{reason:capitalised}.",
    Obstacle.REPAIR_REFUSED: "{reason:capitalised}. {refusal:capitalised}.",
}
