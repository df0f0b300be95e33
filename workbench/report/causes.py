"""Says what a diagnosis means in plain words: a short name for it, a headline, and what to change."""

import re
from enum import Enum
from typing import NamedTuple

from workbench.cache.policies import CacheReason
from workbench.core.block import Section
from workbench.core.cause import Cause
from workbench.core.figures import capitalised
from workbench.core.patterns import compiled
from workbench.core.remark import Remark
from workbench.diagnose import Blame, Diagnosis
from workbench.diagnose.circumstances import Circumstance
from workbench.diagnose.diagnosis import FirstDifference, Reason
from workbench.diagnose.miss import MissReason
from workbench.report.quoting import cause_place, shown


class _Words(NamedTuple):
    name: str
    headline: str
    remedy: str


_MOVE_IT = "Put the part that changes after the fixed text."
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
        "An invisible or look-alike character differs",
        "Normalise the text (Unicode NFC) before sending it.",
    ),
    Cause.KEY_ORDER: _Words(
        "JSON keys reordered", "The order of JSON keys differs", "Sort the keys when you write the JSON."
    ),
    Cause.VOLATILE_VALUE: _Words("Time or id changed", "A time, date or id differs", _MOVE_IT),
    Cause.BREAKPOINT_ON_CHANGING_BLOCK: _Words(
        "Breakpoint too late",
        "The breakpoint comes after text that changes",
        "Put the fixed text first, then a breakpoint, then the part that changes.",
    ),
    Cause.TOOL_EDIT: _Words("Tool changed", "A tool's definition differs", "Keep values that change out of the tools."),
    Cause.TEXT_EDIT: _Words("Text changed", "The prompt's text differs", _MOVE_IT),
    Cause.HISTORY_EDIT: _Words(
        "History changed",
        "Earlier messages were changed or dropped",
        "Send earlier messages again unchanged. If the history must be shortened, cut a lot at once.",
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
        "Expired early",
        "The cache expired sooner than was asked",
        "Make the gateway pass the ttl on, or call the provider directly.",
    ),
    (Cause.HISTORY_EDIT, Blame.NOBODY): _Words(
        "History compacted", "The history was compacted", "Compact less often, and more at a time."
    ),
}
_BY_REASON: dict[Enum, _Words] = {
    MissReason.HISTORY_PASTED: _Words(
        "History pasted",
        "The conversation was pasted into one text",
        "Send the conversation's own tools, system prompt and messages, with the new instruction last.",
    ),
    MissReason.HISTORY_RESENT: _Words(
        "No breakpoint",
        "The conversation is never cached",
        "Put a breakpoint on the last message, and check that no gateway drops it.",
    ),
    MissReason.NO_TIMES: _WORDS[None]._replace(remedy="Log a time with each call."),
    Circumstance.SHRANK: _Words(
        "Prompt shrank",
        "A part of the prompt was cut",
        "Look for a rewind, cleared tool results or a tool that was removed.",
    ),
}
_NOT_A_BREAKPOINT: dict[Enum, str] = {
    CacheReason.NO_CACHE: "Use a model that has a prompt cache.",
    CacheReason.SWITCHED_OFF: "Switch caching on.",
    CacheReason.UNLOADS: "Keep the model loaded between calls.",
    Reason.EARLIER_REFUSED: "Correct the earlier call.",
}
# A value in a tool or in an earlier message cannot simply move down.
_WHERE_VALUES_GO = {
    Section.TOOLS: _WORDS[Cause.TOOL_EDIT].remedy,
    Section.MESSAGES: "Keep values that change at the end of the last message, and never update earlier ones.",
}
_SUMMED_UP_BY_PLACE = (Cause.TEXT_EDIT, Cause.TOOL_EDIT, Cause.BREAKPOINT_ON_CHANGING_BLOCK)
NAMED_BY_VALUE = (Cause.TEXT_EDIT, Cause.VOLATILE_VALUE, Cause.BREAKPOINT_ON_CHANGING_BLOCK)
# The text ahead of a change is nearly all if it is this many times the text behind it.
_NEARLY_ALL = 9
# A label is up to three words and a colon or an equals sign, at the start of a line or a clause, or else a tag.
_LABEL = compiled(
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
    if found.cause is Cause.NO_BREAKPOINT and (obstacle := _other_obstacle(found.reason)):
        return obstacle
    if _is_last_already(found):
        return "End the fixed text with a breakpoint, and send the part that changes as a block of its own."
    if found.cause is Cause.VOLATILE_VALUE and found.block:
        return _WHERE_VALUES_GO.get(found.block.section, _MOVE_IT)
    return _words(found).remedy


def what_happened(found: Diagnosis, with_quotes: bool = True) -> str:
    """Returns a headline with no full stop, such as `The customer name differs`.

    Without `with_quotes` it holds no word of the prompt: no label, and no tool's name.
    """
    if _is_new_question(found):
        return "The fixed text before the new question has no breakpoint"
    if found.cause in NAMED_BY_VALUE and found.difference:
        if with_quotes and (label := _label(found.difference)):
            return f"The {label} {'differ' if re.fullmatch('(?!value of ).*[^isu]s', label) else 'differs'}"
        if found.cause is not Cause.VOLATILE_VALUE and _is_in_a_name(found.difference):
            return "A name differs"
    if found.cause in _SUMMED_UP_BY_PLACE and found.block and not isinstance(found.place, Section):
        return capitalised(f"{cause_place(found, with_quotes)} differs")
    if found.cause is Cause.SETTING and found.setting:
        return f"The setting {shown(found.setting)} differs"
    return _words(found).headline


def what_and_where(found: Diagnosis, with_quotes: bool = True) -> str:
    """Returns the headline with the place, unless it names that already: `The date differs in the system prompt`."""
    headline, place = what_happened(found, with_quotes), cause_place(found, with_quotes)
    is_named = not (found.block and place) or place.casefold() in headline.casefold()
    if is_named or _is_new_question(found) or found.cause in (Cause.TOOL_ORDER, Cause.TOOL_SET):
        return headline
    return f"{headline}, from {place} on" if found.cause is Cause.HISTORY_EDIT else f"{headline} in {place}"


def _is_last_already(found: Diagnosis) -> bool:
    """Moving a change down is no help where nearly all the text that is paid for again stands ahead of it."""
    in_system = bool(found.block and found.block.section is Section.SYSTEM)
    unread_ahead = found.shared_ahead - found.read
    return found.cause in NAMED_BY_VALUE and in_system and unread_ahead > _NEARLY_ALL * found.shared_behind


def _is_new_question(found: Diagnosis) -> bool:
    """A question is meant to differ, so the fault lies in where the breakpoint is."""
    in_messages = bool(found.block and found.block.section is Section.MESSAGES)
    return found.cause is Cause.BREAKPOINT_ON_CHANGING_BLOCK and in_messages and _in_question(found.reason)


def _in_question(reason: Remark) -> bool:
    """A miss in a log wraps the reason that the comparison of its two calls gave."""
    inner = getattr(reason.facts.get("found"), "reason", None)
    return _in_question(inner) if isinstance(inner, Remark) else bool(reason.facts.get("in_question", True))


def _words(found: Diagnosis) -> _Words:
    return _BY_REASON.get(found.reason.kind) or _BY_BLAME.get((found.cause, found.blame)) or _WORDS[found.cause]


def _other_obstacle(reason: Remark) -> str | None:
    """Returns the remedy where a call is not cached for another reason than a missing breakpoint."""
    inner = reason.facts.get("why") or getattr(reason.facts.get("found"), "reason", None)
    return _NOT_A_BREAKPOINT.get(reason.kind) or (_other_obstacle(inner) if isinstance(inner, Remark) else None)


def _is_in_a_name(difference: FirstDifference) -> bool:
    """Takes a capitalised word in the middle of a sentence, in both texts, for the name of a person or a thing."""
    at = difference.position
    ahead = re.search(r"[a-z] ((?:[A-Z][a-z]*)?)\Z", difference.b[max(0, at - _LINE_REACH) : at])
    texts = (difference.a, difference.b)
    return bool(ahead and all(re.match("[A-Z][a-z]", ahead[1] + each[at : at + 2]) for each in texts))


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
    if labels[-1][0].endswith("="):
        return f"value of {labels[-1][1].split()[-1]}"
    words = re.split(r"[ _]|(?<=[a-z])(?=[A-Z])", labels[-1][1] or labels[-1][2])
    return " ".join(word.lower() for word in words if word and word.lower() not in ("the", "your", "my"))
