"""The sentences that say why a call in a log missed."""

from workbench.core.cause import Cause
from workbench.core.figures import count, estimate
from workbench.core.rules import Rules
from workbench.core.tree import JsonPath
from workbench.diagnose import Diagnosis
from workbench.diagnose.circumstances import Circumstance
from workbench.diagnose.miss import MissReason
from workbench.report.quoting import call_name, part_name, place_detail
from workbench.report.sentences import Sentences, words


def _break(found: Diagnosis, earlier: int) -> str:
    if found.cause in (Cause.NO_BREAKPOINT, Cause.BELOW_MINIMUM):
        return f"It pays again for text that {call_name(earlier)} had sent: {words(found.reason)}."
    return f"Compared with {call_name(earlier)}, {words(found.reason)}{place_detail(found)}."


def _too_soon(writer: int, timed: bool) -> str:
    name = call_name(writer)
    when = f"before {name}" if timed else f"within a second of {name}, so probably before that"
    return f"It was sent {when} had been answered and cached."


def _read_less(earlier: int | None, read: int, expected: int, rules: Rules) -> str:
    cached = "The cached text" if earlier is None else f"What {call_name(earlier)} cached"
    manner = " This provider does not promise a hit." if rules.best_effort else ""
    figures = f"{count(read) if read else 'none'} of those {estimate(expected)} tokens"
    return f"{cached} had not changed or expired, but the provider read {figures}.{manner}"


def _own_prompt(other: int, place: JsonPath | None) -> str:
    where = f" in {part_name(place)}" if place else ""
    return f"It is the first call with this prompt, which differs from that of {call_name(other)}{where}."


def _stated(has_requests: bool) -> str:
    if has_requests:
        return "The provider saw a change that the logged requests do not show. Look for a gateway that edits them."
    return "The provider saw a change, but the log does not show where. Capture the calls to find it."


SENTENCES: Sentences = {
    MissReason.REJECTED: "The provider refuses this request: {why}.",
    MissReason.BREAK: _break,
    MissReason.UNCACHED: "{why:capitalised}.",
    MissReason.FIRST_CALL: "Nothing earlier in the log had cached this prompt.",
    MissReason.FIRST_IN_CONVERSATION: "Nothing earlier in its conversation had been cached.",
    MissReason.FIRST_OF_ITS_PROMPT: _own_prompt,
    MissReason.SENT_TOO_SOON: _too_soon,
    MissReason.TOO_LATE: "It came {gap:duration} after {earlier:call}, and the cache lasts {lifetime:duration}.",
    MissReason.LONGER_ENTRY_EXPIRED: "An earlier call had cached more of this prompt, but that had expired.",
    MissReason.EXPIRED_AND_BROKEN: "{expiry} It would have missed in any case. {change}",
    MissReason.READ_LESS: _read_less,
    MissReason.IN_DOUBT: "It read {read:count} tokens where {expected:estimate} were expected. {why}",
    MissReason.WROTE_NOTHING: "The request asked for caching, but the provider cached nothing.",
    MissReason.BEHIND_A_LINE: "{change} Otherwise it would have read the {tokens:estimate} tokens they share.",
    MissReason.CHANGES_LATER: "{change} The new text holds a value that changes in later calls.",
    MissReason.MODEL_CHANGED: "The model changed from {old} in {earlier:call} to {new}.",
    MissReason.PART_CHANGED: "The log shows a change to {part:part} since {earlier:call}, but not what changed.",
    MissReason.NO_PART_CHANGED: "By the log's hashes nothing changed since {earlier:call}, but the provider missed.",
    MissReason.NO_CACHE_COUNTS: "It read nothing and wrote nothing. The log does not show if it asked for caching.",
    MissReason.UNEXPLAINED: (
        "It read {read:count} tokens where {earlier:call} had cached {cached:count}. "
        "The prompt changed or the provider missed: without the requests, the log cannot say which."
    ),
    MissReason.NO_TIMES: (
        "It read {read:count} tokens where {expected:estimate} were expected. Without the times of the calls, the log "
        "cannot say whether the cache had expired."
    ),
    MissReason.SHORTER_LIFETIME: (
        "{expiry} That call had asked for {asked:duration}, but its reply shows only short-lived writes."
    ),
    MissReason.SYSTEM_MESSAGE_MOVED: (
        "It adds a system message ({path:part}), and read none of the history of {earlier:call}. A gateway that "
        "translates for this model joins such a message to the system prompt, which changes all that follows."
    ),
    MissReason.READ_PAST_THE_CHANGE: (
        "It read {read:count} tokens, so no difference from {earlier:call} is to blame. "
        "The log does not show why it read no more."
    ),
    MissReason.HISTORY_PASTED: (
        "It pastes the conversation of {earlier:call} into one text, and pays again for {tokens:estimate} tokens that "
        "were cached."
    ),
    MissReason.HISTORY_RESENT: (
        "Its conversation grows but is never cached, so it pays in full for {tokens:estimate} tokens that "
        "{earlier:call} had sent."
    ),
    Circumstance.OTHER_ACCOUNT: (
        "It was sent under another account or key than {earlier:call}, and accounts do not share a cache."
    ),
    Circumstance.OTHER_UPSTREAM: ("{new} served it, but {old} served {earlier:call} and holds that cache."),
    Circumstance.STATED_BY_PROVIDER: _stated,
    Circumstance.COMPACTED: (
        "The history was compacted after {earlier:call}, so what is left of it had to be cached again."
    ),
    Circumstance.SHRANK: (
        "The prompt shrank from {old:count} tokens in {earlier:call} to {new:count}, so some of what was cached had "
        "been cut."
    ),
}
