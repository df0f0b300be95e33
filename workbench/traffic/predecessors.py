"""Finds the earlier call that a call should have reused, among interleaved conversations, by look-up."""

from collections import OrderedDict, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice, repeat
from operator import is_not
from typing import NamedTuple

from workbench.cache.outcome import Outcome
from workbench.cache.prompt import Prompt
from workbench.core.block import Block, Group, Outline, Role, Section
from workbench.core.request import Dialect, Request
from workbench.core.text import common_prefix_length
from workbench.diagnose.loss import NOTABLE_TOKENS
from workbench.diagnose.shared_text import content_of, shared_anywhere
from workbench.dialects.split import split

_HOLDERS_TRIED = 3
_GROUPS_KEPT = 10_000
_NO_DIGITS = str.maketrans("", "", "0123456789")
# This many characters at each end of a system prompt identify it through an edit elsewhere.
_EDGE = 100
# An edit touches few blocks. Where more than these are new, the rest are taken to be new indeed.
_BLOCKS_WEIGHED = 8
# Two blocks, or two conversations, that share less than this are different ones.
_ALIKE = 0.5


class Outlines:
    """Splits a run of requests so that a message which many of them share is split once.

    It knows a message by its identity, as `workbench.files.logs` makes repeated ones the same object.
    """

    def __init__(self) -> None:
        self._known: defaultdict[Dialect, dict[int, Group]] = defaultdict(dict)
        self._last: dict[Dialect, Outline] = {}
        self._recent: OrderedDict[int, Outline] = OrderedDict()
        """The latest outlines stand under the identity of their request, as each is soon compared with later ones."""
        self._groups_kept = 0

    def of(self, request: Request) -> Outline:
        if outline := self._recent.get(id(request)):
            return outline
        known, last = self._known[request.dialect], self._last.get(request.dialect)
        outline = self._recent[id(request)] = self._last[request.dialect] = split(request, known, last)
        is_new = map(is_not, outline.groups, chain(last.groups if last else (), repeat(None)))
        known.update({id(group.value): group for group in compress(outline.groups, is_new)})
        self._groups_kept += len(outline.groups)
        while self._groups_kept > _GROUPS_KEPT:
            self._groups_kept -= len(self._recent.popitem(last=False)[1].groups)
        return outline


@dataclass(frozen=True, slots=True, eq=False)
class SeenCall:
    """What the search remembers of a call."""

    index: int
    order: int
    request: Request
    seconds: float
    timed: bool
    """The log gives its time."""
    expires: float | None
    head: int
    """This identifies its model, settings, tools and system prompt."""
    template: int
    """This is the same for heads that differ only in their digits, as under a clock."""
    opens: bool
    """It starts a conversation: no assistant has spoken in it."""


class Predecessor(NamedTuple):
    """An earlier call, and how it relates to a later one. The fields are those of `EarlierCall`."""

    seen: SeenCall
    shared: int
    continues: bool = False
    alike: bool = True


class PredecessorIndex:
    """Remembers the calls of one scope under keys by which a later call finds them, so no search grows with the log."""

    def __init__(self, outlines: Outlines) -> None:
        self._outlines = outlines
        self._by_end: dict[int, SeenCall] = {}
        self._by_block: dict[int, SeenCall] = {}
        self._by_trait: dict[Hashable, SeenCall] = {}
        self._templates: dict[int, int] = {}
        self._count = 0

    def add(self, outcome: Outcome, index: int, seconds: float, timed: bool) -> tuple[SeenCall, Predecessor | None]:
        """Remembers this call, and returns it with the one that it has most to gain from."""
        prompt, outline = outcome.prompt, outcome.prompt.outline
        start, turn = outline.section(Section.MESSAGES).start, _before_last_answer(outline)
        head = prompt.keys[start - 1] if start else prompt.root
        if head not in self._templates:
            texts = ((block.text or block.name).translate(_NO_DIGITS) for block in head_of(outline))
            self._templates[head] = hash(tuple(texts))
        self._count += 1
        template, opens = self._templates[head], turn is None
        seen = SeenCall(index, self._count, outline.request, seconds, timed, outcome.expires, head, template, opens)
        traits = list(_traits(prompt, seen))
        found: Predecessor | None
        if prompt.keys and (twin := self._by_end.get(prompt.keys[-1])):
            found, known = Predecessor(twin, prompt.ends[-1], continues=True), len(prompt.keys)
        elif turn is not None and (parent := self._by_end.get(prompt.keys[turn])):
            found, known = Predecessor(parent, prompt.ends[turn], continues=True), turn + 1
        else:
            found, known = self._nearest(prompt, seen, traits, turn), 0
        self._by_block.update([(block.digest, seen) for block in outline.blocks[known:]])
        self._by_trait.update(dict.fromkeys(traits, seen))
        self._by_end.update(dict.fromkeys(prompt.keys[-1:], seen))
        return seen, found

    def _nearest(self, prompt: Prompt, seen: SeenCall, traits: list[Hashable], turn: int | None) -> Predecessor | None:
        holders = (self._by_block.get(block.digest) for block in reversed(prompt.outline.blocks))
        candidates = {
            *islice(filter(None, holders), _HOLDERS_TRIED),
            *islice(filter(None, map(self._by_end.get, reversed(prompt.keys))), 1),
            *filter(None, map(self._by_trait.get, traits)),
        }
        ranked = [self._ranked(prompt, seen, other, turn) for other in candidates]
        return max(ranked)[1] if ranked else None

    def _ranked(
        self, prompt: Prompt, seen: SeenCall, other: SeenCall, turn: int | None
    ) -> tuple[tuple[int, ...], Predecessor]:
        earlier = self._outlines.of(other.request)
        tokens, alike, shared_messages = overlap(earlier, prompt)
        continues = turn is not None and shared_messages >= _ALIKE
        one_turn_back = continues and earlier.blocks[-1].digest == prompt.outline.blocks[turn or 0].digest
        # The share is rounded, so that a digit more or less of a clock does not outweigh being the latest.
        weight = round(100 * tokens / max(1, prompt.tokens))
        same_template, same_head = other.template == seen.template, other.head == seen.head
        usable = continues or (other.expires or 0) >= seen.seconds
        same_kind = other.opens == seen.opens
        rank = (continues, one_turn_back, same_template, usable, weight, same_head, same_kind, other.order)
        return rank, Predecessor(other, tokens, continues, alike)


def overlap(earlier: Outline, prompt: Prompt) -> tuple[int, bool, float]:
    """Weighs a candidate quickly, by pairing blocks at the same place in their sections.

    It returns the tokens that the two share, whether they share more than the blocks with which both begin, and the
    share of the shorter conversation's blocks that are in both.
    """
    blocks, sizes, had = prompt.outline.blocks, prompt.counts.blocks, set(earlier.digests)
    shares = {index: 0.0 for index, block in enumerate(blocks) if block.digest not in had}
    for section in Section:
        span, before = prompt.outline.section(section), earlier.section(section)
        for index in list(islice((index for index in shares if index in span), _BLOCKS_WEIGHED)):
            if (twin := before.start + index - span.start) in before:
                shares[index] = _shared_share(earlier.blocks[twin], blocks[index])
    messages = prompt.outline.section(Section.MESSAGES)
    shared = len(messages) - sum(share < _ALIKE for index, share in shares.items() if index in messages)
    shorter = min(len(messages), len(earlier.section(Section.MESSAGES)))
    missing = sum(sizes[index] * (1 - share) for index, share in shares.items())
    same = common_prefix_length(*([block.digest for block in head_of(each)] for each in (earlier, prompt.outline)))
    alike = sum(sizes[same:]) - missing >= NOTABLE_TOKENS
    tokens = prompt.tokens_before(len(blocks)) - round(missing) if alike or shared else prompt.tokens_before(same)
    return tokens, alike, shared / shorter if shorter else 0


def _shared_share(old: Block, new: Block) -> float:
    content = content_of([new])
    return shared_anywhere(content_of([old]), content) / len(content) if content and old.role is new.role else 0


def head_of(outline: Outline) -> Sequence[Block]:
    """Returns the tools and the system prompt."""
    return outline.blocks[: outline.section(Section.MESSAGES).start]


def system_edges(outline: Outline) -> tuple[str, ...]:
    """Returns the start and the end of the longest system text, or nothing if there is none."""
    longest = max((outline.blocks[index].text or "" for index in outline.section(Section.SYSTEM)), key=len, default="")
    return (longest[:_EDGE], longest[-_EDGE:]) if longest else ()


def _traits(prompt: Prompt, seen: SeenCall) -> Iterator[Hashable]:
    """Yields keys under which a call is found again. One edit leaves some of them unchanged.

    Calls that open a conversation are kept apart, as the next one to open compares best with them.
    """
    outline = prompt.outline
    yield None
    yield seen.template
    if asked := outline.final_turn.start:
        yield prompt.keys[asked - 1]
    tools = frozenset(outline.blocks[index].name for index in outline.section(Section.TOOLS))
    for trait in (seen.head, seen.template, tools, *system_edges(outline)):
        yield trait, seen.opens


def _before_last_answer(outline: Outline) -> int | None:
    """Returns the block with which the call before this one would have ended."""
    start, index = outline.section(Section.MESSAGES).start, outline.final_turn.start - 1
    while index >= start and outline.blocks[index].role is Role.ASSISTANT:
        index -= 1
    return index if index >= start else None
