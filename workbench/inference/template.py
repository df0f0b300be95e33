"""A template is the fixed text that several texts share, with a blank wherever they differ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from workbench.inference.chance import changing_parts
from workbench.inference.gaps import BLOCK_END, Gap
from workbench.inference.whole_values import whole_values

_Item = TypeVar("_Item")
Column = tuple[str, ...]
"""A column is the text of one blank in each call."""

# A template is inferred from this many texts. Those that it then does not fit are added, a few in each round.
_SAMPLE, _ADDED, _ROUNDS = 40, 12, 8


@dataclass(frozen=True)
class Template:
    fixed: tuple[str, ...]
    """One blank stands between each piece and the next."""
    sought_backwards: frozenset[int] = frozenset()
    """These pieces also occur in the values ahead of them, as a blank line does in a list of documents."""

    @property
    def size(self) -> int:
        return sum(map(len, self.fixed))

    def values_in(self, text: str) -> tuple[str, ...] | None:
        """Returns what fills each blank in this text, or None if the text does not fit."""
        if len(self.fixed) == 1:
            return () if text == self.fixed[0] else None
        first, *middle, last = self.fixed
        position, end, starts = len(first), len(text) - len(last), [0]
        if position > end or not text.startswith(first) or not text.endswith(last):
            return None
        for piece in middle:
            if (found := _find(text, piece, position, end)) < 0:
                return None
            starts.append(found)
            position = found + len(piece)
        starts.append(end)
        for at in sorted(self.sought_backwards, reverse=True):
            starts[at] = text.rfind(self.fixed[at], starts[at], starts[at + 1])
        values = [text[starts[at] + len(piece) : starts[at + 1]] for at, piece in enumerate(self.fixed[:-1])]
        return None if any(BLOCK_END in values[blank] for blank in self._inside_blocks) else tuple(values)

    @cached_property
    def _inside_blocks(self) -> list[int]:
        """Returns the blanks that have text of their own block on both sides, and so cannot end that block."""
        pieces = pairwise((BLOCK_END + self.fixed[0], *self.fixed[1:]))
        return [at for at, (before, after) in enumerate(pieces) if BLOCK_END not in (before[-1:], after[:1]) and after]


def _find(text: str, piece: str, start: int, end: int) -> int:
    """Tries the piece's opening first, because preparing the search for a long piece takes longer than the search."""
    found = text.find(piece[:40], start, end)
    return found if found < 0 or text.startswith(piece, found, end) else text.find(piece, found, end)


def template_of(texts: Sequence[str]) -> Template:
    """Returns a template that fits all of a few texts."""
    gaps: list[Gap] = []
    for gap in whole_values(texts, changing_parts(texts)):
        # White space that stands inside the values on both sides cannot show where one of them ends.
        between = texts[0][gaps[-1].end : gap.start] if gaps else ""
        is_space = between.isspace() and BLOCK_END not in between
        is_unclear = is_space and all(_holds(each, texts, between) for each in (gaps[-1], gap))
        gaps.append(gaps.pop().through(gap) if is_unclear else gap)
    starts, ends = [0, *(gap.end for gap in gaps)], [*(gap.start for gap in gaps), len(texts[0])]
    fixed = tuple(texts[0][start:end] for start, end in zip(starts, ends, strict=True))
    backwards: set[int] = set()
    for at in range(1, len(gaps)):
        ahead, behind = (_holds(gap, texts, fixed[at]) for gap in gaps[at - 1 : at + 1])
        if not behind and (ahead or (at - 1 in backwards and fixed[at - 1] == fixed[at])):
            backwards.add(at)
    return Template(fixed, frozenset(backwards))


def _holds(gap: Gap, texts: Sequence[str], piece: str) -> bool:
    return any(piece in value for value in gap.values(texts))


def fit(texts: Iterable[str]) -> tuple[Template, dict[str, tuple[str, ...]]]:
    """Returns a template for any number of texts, and the values of each text that it fits."""
    distinct = list(dict.fromkeys(texts))
    # Neighbours in a log are often one conversation's calls, which show what stays while something else changes.
    sample = list(dict.fromkeys([*distinct[: _SAMPLE // 2], *spread(distinct, _SAMPLE // 2)]))
    for _ in range(_ROUNDS):
        template = template_of(sample)
        # A handbook that thousands of calls share is held once, and is then compared and hashed by its identity.
        once = dict[str, str]().setdefault
        rows = ((text, template.values_in(text)) for text in distinct)
        found = {text: tuple(map(once, values, values)) for text, values in rows if values is not None}
        if len(found) == len(distinct):
            break
        sample += spread([text for text in distinct if text not in found], _ADDED)
    return template, found


def spread(items: Sequence[_Item], count: int) -> Sequence[_Item]:
    """Returns at most `count` items, evenly spaced from the first to the last."""
    return items if len(items) <= count else [items[at * (len(items) - 1) // (count - 1)] for at in range(count)]
