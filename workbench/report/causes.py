"""Says what a diagnosis means in plain words: a short name for it, a headline, and what to change."""

import re
from typing import NamedTuple

from workbench.core.block import Section
from workbench.core.cause import Cause
from workbench.core.figures import capitalised
from workbench.diagnose import Blame, Diagnosis
from workbench.diagnose.diagnosis import FirstDifference
from workbench.report.quoting import cause_place, shown


class _Words(NamedTuple):
    name: str
    headline: str
    remedy: str


_MOVE_IT = "Move what changes below the text that stays the same."
_WORDS = {
    None: _Words("Unexplained", "The log does not show why the cache missed", "Record the requests, and look again."),
    Cause.INVALID_BREAKPOINT: _Words(
        "Invalid breakpoint", "The provider refuses a breakpoint", "Remove or move that breakpoint."
    ),
    Cause.BELOW_MINIMUM: _Words(
        "Too short",
        "The prompt is too short to be cached",
        "Put all the fixed text first, or use a model with a lower minimum.",
    ),
    Cause.NO_BREAKPOINT: _Words(
        "No breakpoint", "Repeated text is not marked for caching", "Add a breakpoint at the end of the repeated text."
    ),
    Cause.MODEL: _Words("Model changed", "The model differs", "Keep each conversation on one model."),
    Cause.CACHE_KEY: _Words(
        "Cache key changed", "The cache key differs", "Give calls with the same prompt the same key."
    ),
    Cause.SETTING: _Words("Setting changed", "A setting differs", "Keep that setting the same from call to call."),
    Cause.TOOL_ORDER: _Words(
        "Tools reordered", "The tools are in another order", "Sort the tools before sending them."
    ),
    Cause.TOOL_SET: _Words("Different tools", "Tools were added or removed", "Send the same tools with every call."),
    Cause.WHITESPACE: _Words(
        "Spacing changed", "Spaces or line ends differ", "Build the text in the same way for every call."
    ),
    Cause.UNICODE: _Words(
        "Characters changed",
        "The text looks the same, but its characters differ",
        "Normalise the text (Unicode NFC) before sending it.",
    ),
    Cause.KEY_ORDER: _Words(
        "JSON keys reordered", "The keys of some JSON are in another order", "Sort the keys when you write the JSON."
    ),
    Cause.VOLATILE_VALUE: _Words("Time or id changed", "A time, date or id differs", _MOVE_IT),
    Cause.BREAKPOINT_ON_CHANGING_BLOCK: _Words(
        "Breakpoint too late",
        "The breakpoint comes after text that changes",
        "Put a breakpoint at the end of the fixed text, and what changes below it.",
    ),
    Cause.TOOL_EDIT: _Words("Tool changed", "A tool's definition differs", "Keep values that change out of the tools."),
    Cause.TEXT_EDIT: _Words("Text changed", "The prompt's text differs", _MOVE_IT),
    Cause.HISTORY_EDIT: _Words(
        "History changed",
        "Earlier messages were changed or dropped",
        "Only add to a conversation. When it must be shortened, cut a lot at once.",
    ),
    Cause.LOOKBACK: _Words(
        "Cache not found",
        "The provider did not look far enough back to find the cached text",
        "Keep a breakpoint where the previous call had its last one.",
    ),
    Cause.COLD_START: _Words(
        "Not cached yet", "Nothing had been cached yet", "Send one call first, and the others once it is answered."
    ),
    Cause.EXPIRED: _Words("Cache expired", "The cache had expired", "See whether a longer retention would cost less."),
    Cause.ACCOUNT: _Words("Other account", "The call used another account", "Keep each conversation on one account."),
    Cause.UPSTREAM: _Words(
        "Other provider", "The router chose another provider", "Have the router keep each conversation on one provider."
    ),
    Cause.SYSTEM_MESSAGE_MOVED: _Words(
        "System message moved", "A gateway moved a system message to the front", "Send it as a user message."
    ),
    Cause.PROVIDER_MISS: _Words(
        "Provider missed", "The provider missed, though nothing had changed", "No change to the requests will help."
    ),
    Cause.WASTED_WRITE: _Words("Never read", "Text is cached but never read", "Remove that breakpoint."),
}
_BY_BLAME: dict[tuple[Cause | None, Blame], _Words] = {
    (Cause.EXPIRED, Blame.ROUTING): _Words(
        "Expired early", "The cache expired sooner than was asked", "Make the gateway pass the ttl on."
    ),
    (Cause.HISTORY_EDIT, Blame.NOBODY): _Words(
        "History compacted", "The history was compacted", "Compact less often, and more at a time."
    ),
}
_SUMMED_UP_BY_PLACE = (Cause.TEXT_EDIT, Cause.TOOL_EDIT)
_NAMED_BY_LABEL = (Cause.TEXT_EDIT, Cause.VOLATILE_VALUE)
# A label is up to three words and a colon or an equals sign, at the start of a line or a clause, or else a tag.
_LABEL = re.compile(
    r"""(?:(?:^|[.,;|{(]\s|[{,](?="))[\s*#"'-]*([A-Za-z][A-Za-z_'’]*(?:[ -][A-Za-z_'’]+){0,2})["'*]*(?::\**\s|=|(?<="):)
    |<([A-Za-z][A-Za-z_-]*)>)""",
    re.VERBOSE,
)
# Longer text after a label is a sentence, such as the one after "Important:", which the label does not name.
_MOST_VALUE_WORDS, _LINE_REACH = 4, 200


def cause_name(found: Diagnosis) -> str:
    """Returns two or three words for a chip or a table, such as `Tools reordered`."""
    return _words(found).name


def name_of(cause: Cause) -> str:
    """Names a cause whose diagnosis is not at hand."""
    return _WORDS[cause].name


def remedy(found: Diagnosis) -> str:
    """Returns a sentence that says what to change. It holds nothing of the prompt."""
    return _words(found).remedy


def what_happened(found: Diagnosis, with_quotes: bool = True) -> str:
    """Returns a headline with no full stop, such as `The customer name differs`.

    Without `with_quotes` it holds no word of the prompt: no label, and no tool's name.
    """
    if with_quotes and found.cause in _NAMED_BY_LABEL and found.difference and (label := _label(found.difference)):
        return f"The {label} {'differ' if re.search('[^isu]s$', label) else 'differs'}"
    if found.cause in _SUMMED_UP_BY_PLACE and found.block and not isinstance(found.place, Section):
        return capitalised(f"{cause_place(found, with_quotes)} differs")
    if found.cause is Cause.SETTING and found.setting:
        return f"The setting {shown(found.setting)} differs"
    return _words(found).headline


def what_and_where(found: Diagnosis, with_quotes: bool = True) -> str:
    """Returns the headline with the place, unless it names that already: `The date differs in the system prompt`."""
    headline, place = what_happened(found, with_quotes), cause_place(found, with_quotes)
    is_named = not (found.block and place) or place.casefold() in headline.casefold()
    if is_named or found.cause in (Cause.TOOL_ORDER, Cause.TOOL_SET):
        return headline
    return f"{headline}, from {place} on" if found.cause is Cause.HISTORY_EDIT else f"{headline} in {place}"


def _words(found: Diagnosis) -> _Words:
    return _BY_BLAME.get((found.cause, found.blame)) or _WORDS[found.cause]


def _label(difference: FirstDifference) -> str:
    """Returns the label of the short value that differs, as `customer name` for the line `Customer name: Ada`."""
    a, b, at = difference.a, difference.b, difference.position
    line = b[max(0, at - _LINE_REACH) : at].rpartition("\n")[2]
    if not (labels := list(_LABEL.finditer(line))):
        return ""
    old, new = (text[at : at + _LINE_REACH].partition("\n")[0] for text in (a, b))
    start = line[labels[-1].end() :]
    values = [re.split(r"[.,;|]\s|[<\"],?", start.lstrip("\"'") + rest)[0] for rest in (old, new)]
    if values[0] == values[1] or not all(0 < len(each.split()) <= _MOST_VALUE_WORDS for each in values):
        return ""
    words = re.split(r"[ _]|(?<=[a-z])(?=[A-Z])", labels[-1][1] or labels[-1][2])
    return " ".join(word.lower() for word in words if word and word.lower() not in ("the", "your", "my"))
