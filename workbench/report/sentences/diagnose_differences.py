"""The words for what two requests show. Each is a clause, apart from the caveats, which are sentences."""

import unicodedata
from collections.abc import Iterable, Sequence

from workbench.core.block import BlockPlace, FieldKind, Kind
from workbench.core.figures import plural
from workbench.core.remark import Remark
from workbench.core.text import common_prefix_length, common_suffix_length
from workbench.core.tree import Json, JsonPath
from workbench.diagnose.blame import BlockRun
from workbench.diagnose.diagnosis import Caveat, Reason
from workbench.diagnose.differences import ABSENT, Mismatch, as_readers_see
from workbench.diagnose.harmless import HarmlessKind
from workbench.report.quoting import block_name, character_name, quoted, shown, shown_value
from workbench.report.sentences import Sentences, words

_SPACE_NAMES = {" ": "a space", "\t": "a tab", "\n": "a line break", "\r": "a carriage return"}
_DERIVED_NAMES = {"images": "the first image", "web_tools": "a web tool"}
_SETTING_NAMES = {"cache_key": "the cache key", "model": "the model"}
_NOUNS = {Kind.TEXT: "text block", Kind.THINKING: "thinking block", Kind.OTHER: "block"}
_SUBJECTS = {"a": "the earlier call", "b": "the later call", "both": "each call", "only": "the request"}
_TOOLS_NAMED = 3
# A quotation grows to whole words by at most this many characters on each side.
_WORD_REACH = 22


def _spacing(a: str, b: str) -> str:
    at = common_prefix_length(a, b)
    old, new = a[at : at + 1], b[at : at + 1]
    if a.replace("\r\n", "\n") == b.replace("\r\n", "\n"):
        return "line ends changed from " + ("LF to CRLF" if new == "\r" else "CRLF to LF")
    where = " at the end" if a.rstrip() == b.rstrip() else " at the start" if a.lstrip() == b.lstrip() else ""
    if old.isspace() and new.isspace() and len(a) == len(b):
        return f"{_space_name(old)} became {_space_name(new)}{where}"
    if new.isspace() and (len(b) > len(a) or not old.isspace()):
        return f"{_space_name(new)} was added{where}"
    return f"{_space_name(old)} was removed{where}"


def _space_name(character: str) -> str:
    return _SPACE_NAMES.get(character) or character_name(character)


def _code_points(a: str, b: str) -> str:
    if unicodedata.normalize("NFC", a) == unicodedata.normalize("NFC", b):
        return f"the same letters are encoded as {'NFC instead of NFD' if len(b) < len(a) else 'NFD instead of NFC'}"
    at = common_prefix_length(a, b)
    old, new = a[at : at + 1], b[at : at + 1]
    if new and not as_readers_see(new):
        return f"an invisible {character_name(new)} was added"
    if old and not as_readers_see(old):
        return f"an invisible {character_name(old)} was removed"
    return (
        f"{character_name(old)} became {character_name(new)}"
        if old and new
        else "the same letters are encoded another way"
    )


def _text(a: str, b: str) -> str:
    if len(a) == len(b) and "\n" in a and sorted(a.split("\n")) == sorted(b.split("\n")):
        return "the same lines are in another order"
    at = common_prefix_length(a, b)
    tail = common_suffix_length(a[at:], b[at:])
    old, new = a[at : len(a) - tail], b[at : len(b) - tail]
    where = " at the end" if not tail else " at the start" if not at else ""
    if old and new:
        return f"the text changed from {_word_pair(a, b)}"
    return f"{quoted(old or new)} was {'removed' if old else 'added'}{where}"


def _word_pair(a: str, b: str) -> str:
    """Quotes the differing stretch of each text, widened to whole words."""
    at = common_prefix_length(a, b)
    start = at - _before_first_space(reversed(a[max(0, at - _WORD_REACH) : at]))
    tail = common_suffix_length(a[at:], b[at:])
    tail -= _before_first_space(a[len(a) - tail : len(a) - tail + _WORD_REACH])
    old, new = a[start : len(a) - tail], b[start : len(b) - tail]
    if old[-1:] == new[-1:] and old.endswith((".", ",", ";")):
        old, new = old[:-1], new[:-1]
    return f"{quoted(old)} to {quoted(new)}"


def _before_first_space(characters: Iterable[str]) -> int:
    return len(("x" + "".join(characters)).split(maxsplit=1)[0]) - 1


def _value(mismatch: Mismatch) -> str:
    name = _last_key(mismatch.b_path)
    if mismatch.keys_moved:
        return f"{name} has the same keys in another order" if mismatch.a == mismatch.b else f"{name} was rearranged"
    if mismatch.a is ABSENT:
        return f"{name} was added"
    if mismatch.b is ABSENT:
        return f"{_last_key(mismatch.a_path)} was removed"
    return f"{name} changed from {shown_value(mismatch.a, 'null')} to {shown_value(mismatch.b, 'null')}"


def _last_key(path: JsonPath) -> str:
    keys = [step for step in path if isinstance(step, str)]
    name = f"`{shown(keys[-1])}`" if keys else "the value"
    return f"an element of {name}" if path and isinstance(path[-1], int) else name


def _setting(name: str, derived: bool, old: Json, new: Json) -> str:
    if name == "betas":
        had, has = (
            {str(each).strip() for each in (value if isinstance(value, list) else str(value or "").split(",")) if each}
            for value in (old, new)
        )
        changes = [(sorted(has - had), "added"), (sorted(had - has), "removed")]
        if had != has:
            return ", and ".join(
                f"the beta {shown_value(each)} was {verb}" for names, verb in changes for each in names
            )
    if not derived:
        before, after, name = shown_value(old), shown_value(new), _SETTING_NAMES.get(name, name)
        return f"{name} changed" if before == after else f"{name} changed from {before} to {after}"
    if old and new:
        return "the set of web tools changed"
    if name == "citations":
        return f"citations were switched {'on' if new else 'off'}"
    if new:
        return f"{_DERIVED_NAMES.get(name, name)} was added"
    return f"{'the only image' if name == 'images' else _DERIVED_NAMES.get(name, name)} was removed"


def _tool_order(positions: Sequence[int], names: Sequence[str]) -> str:
    if len(positions) == 2:
        return f"tools {positions[0] + 1} and {positions[1] + 1} swapped places ({_tool_names(names)})"
    return f"the same tools are in another order, from tool {positions[0] + 1} on"


def _tool_set(**names_by_verb: Sequence[str]) -> str:
    return ", and ".join(
        f"the tool {_tool_names(names)} was {verb}"
        if len(names) == 1
        else f"the tools {_tool_names(names)} were {verb}"
        for verb, names in names_by_verb.items()
        if names
    )


def _tool_names(all_names: Sequence[str]) -> str:
    names = [shown(name) or "with no name" for name in all_names[:_TOOLS_NAMED]]
    if len(all_names) > _TOOLS_NAMED:
        names.append(f"{len(all_names) - _TOOLS_NAMED:,} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _replaced(old: BlockRun | None, new: BlockRun | None, oldest: bool, with_reply: bool) -> str:
    if old is None:
        return f"{_blocks_were(new)} inserted" if new else "nothing was inserted"
    if new:
        is_rewrite = new.blocks > 1 and _blocks(old) == _blocks(new)
        return f"{_blocks_were(old)} {'rewritten' if is_rewrite else f'replaced by {_blocks(new)}'}"
    if oldest and old.messages == 2 and with_reply:
        return "the oldest exchange was dropped"
    if oldest and old.messages > 1:
        return f"the oldest {old.messages:,} messages were dropped"
    return f"{_blocks_were(old)} removed"


def _moved(block: BlockRun, origin: BlockPlace, target: BlockPlace) -> str:
    way = f"within {block_name(origin)}" if origin == target else f"from {block_name(origin)} to {block_name(target)}"
    return f"{_blocks(block)} moved {way}"


def _blocks(run: BlockRun) -> str:
    """Names some blocks, as in `an image`, `3 messages` or `the text “Be brief”`."""
    if run.blocks > 1:
        return plural(run.messages, "message") if run.messages else plural(run.blocks, "block")
    if run.first.kind is Kind.TEXT and run.first.text:
        return f"the text {quoted(run.first.text)}"
    noun = _NOUNS.get(run.first.kind, run.first.kind.value)
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def _blocks_were(run: BlockRun) -> str:
    return f"{_blocks(run)} {'was' if 1 in (run.blocks, run.messages) else 'were'}"


def _not_stored(subject: str, why: Remark) -> str:
    return f"{_SUBJECTS[subject]} {words(why)}"


def _unknown_model(model: str, family: str) -> str:
    named = f"{model} is not a known model" if model else "The request names no model"
    return f"{named}, so the rules of {family} are used."


SENTENCES: Sentences = {
    Reason.SPACING: _spacing,
    Reason.CODE_POINTS: _code_points,
    Reason.SPACING_AND_CODE_POINTS: "the words are the same, but both their spacing and their encoding changed",
    Reason.JSON_KEY_ORDER: "the JSON in it has the same keys in another order",
    Reason.JSON_ESCAPES: "the JSON in it has the same letters, with other \\u escapes",
    Reason.JSON_SPELLING: "the JSON in it has the same values, spelled another way",
    Reason.VOLATILE_VALUE: lambda a, b: f"a time, date or id changed from {_word_pair(a, b)}",
    Reason.TEXT: _text,
    Reason.VALUE: _value,
    Reason.SEALED_CONTENT: "the signature or the encrypted content changed",
    Reason.MEDIA: lambda form: f"it is another {'image' if form is FieldKind.IMAGE else 'file'}",
    Reason.ROLE: "the block has another role",
    Reason.TOOL_ORDER: _tool_order,
    Reason.TOOL_SET: _tool_set,
    Reason.TOOL_DEFERRED: "the tool {name:shown} is now deferred",
    Reason.BLOCK_MOVED: _moved,
    Reason.BLOCKS_REORDERED: "{blocks:count} blocks are in another order",
    Reason.BLOCKS_REPLACED: _replaced,
    Reason.BLOCK_LEFT_OUT: lambda model, block: f"{model} leaves out {_blocks(block)} now that a new turn follows",
    Reason.SETTING: _setting,
    Reason.PROVIDER: "the provider changed from {old} to {new}",
    Reason.LONGER_LIFETIME: "the later call asks for a lifetime of {lifetime}, so the text is cached again",
    Reason.ONLY_BREAKPOINT_CHANGES: "{change}, and no breakpoint comes before that, so nothing is read",
    Reason.COSTLY_QUESTION: "{change}, and {why}",
    Reason.SHARED_TEXT_FOLLOWS: "the unchanged text after it is paid for again",
    Reason.AHEAD_OF_BOUND_THINKING: "{change}, and nothing before a thinking block may change",
    Reason.NOT_STORED: _not_stored,
    Reason.EARLIER_REFUSED: "the earlier call would be refused, so it cached nothing: {why}",
    Reason.TOO_SHORT: "the text to cache is {size:estimate} tokens, and {model} needs at least {minimum:count}",
    Reason.PAST_LAST_BREAKPOINT: "{tokens:estimate} repeated tokens come after the last breakpoint",
    Reason.NEVER_READ: "{tokens:estimate} tokens are written, and no later call reads them",
    HarmlessKind.BODY_KEY_ORDER: "its keys are in another order",
    HarmlessKind.SAME_VALUE: "the same value, written another way",
    HarmlessKind.OPTION: lambda old, new: f"{shown_value(old)} → {shown_value(new)}",
    HarmlessKind.STRING_TO_BLOCK: "a string, now one text block",
    HarmlessKind.BLOCK_TO_STRING: "one text block, now a string",
    HarmlessKind.SPELLING: "the same content, spelled another way",
    HarmlessKind.ENVELOPE_KEY_ORDER: "the block's own keys are in another order",
    HarmlessKind.MARKER_MOVED: lambda blocks: (
        f"the breakpoint moved {plural(abs(blocks), 'block')} {'on' if blocks > 0 else 'back'}, to here"
    ),
    HarmlessKind.MARKER_REMOVED: "its breakpoint was removed",
    HarmlessKind.MARKER_ADDED: "a breakpoint was added",
    HarmlessKind.MARKER_LIFETIME: "its breakpoint's lifetime: {old} → {new}",
    HarmlessKind.OUTSIDE_PREFIX: "only in {side}, and the cache does not see it",
    HarmlessKind.APPENDED: lambda blocks: f"{_blocks(blocks)} appended",
    HarmlessKind.NEW_QUESTION: "a new question",
    HarmlessKind.AFTER_SERVER_HISTORY: "{change}, after the history that the provider holds",
    HarmlessKind.PAST_CACHE: "{change}, after the end of what A cached",
    HarmlessKind.MORE_CHANGES: "{changes:plural more change}",
    Caveat.DISPUTED_SETTING: "Sources disagree on how much of the cache a change of {name} loses.",
    Caveat.SHARED_BY_DIALECTS: "No source says whether two APIs share one cache.",
    Caveat.TWO_DIALECTS: "The two use different APIs: A is {a}, B is {b}.",
    Caveat.BEST_EFFORT: "This provider does not promise a hit, even when nothing has changed.",
    Caveat.UNKNOWN_MODEL: _unknown_model,
    Caveat.BOUND_THINKING: (
        "The edit comes before a thinking block. For newer accounts, the provider refuses such a request."
    ),
    Caveat.SLOW_START: "This provider caches text only once two calls have sent it, so hits start with the third.",
}
