"""Estimates how much of one text another has too."""

import unicodedata
from collections.abc import Iterable

from workbench.core.block import Block, FieldKind
from workbench.core.text import common_prefix_length, common_suffix_length

# Shorter clauses, such as "for example", turn up in any two texts.
_SHORTEST_CLAUSE = 12
# Of a longer stretch, only this many characters are looked at, and they stand for the rest.
_MOST_WEIGHED = 100_000
# A run of shared text is found by probing with a few of its characters. Shorter runs are stock phrases.
_PROBE, _SHORTEST_RUN, _MOST_PROBES = 48, 160, 48


def content_of(blocks: Iterable[Block]) -> str:
    forms = (FieldKind.TEXT, FieldKind.JSON)
    return "\n".join([str(field.value) for block in blocks for field in block.fields if field.form in forms])


def shared_anywhere(old: str, new: str) -> int:
    """Returns roughly how many characters of `new` are also in `old`, in any order, spacing or Unicode form.

    That is what a call could have read had it been written steadily. The start and the end that the two share count
    exactly. Between them, a clause counts if the other text has it too.
    """
    start = common_prefix_length(old, new)
    end = common_suffix_length(old[start:], new[start:])
    theirs, mine = old[start : len(old) - end], new[start : len(new) - end]
    known = set(_clauses(theirs[: 2 * _MOST_WEIGHED]))
    clauses = _clauses(mine[:_MOST_WEIGHED])
    # Short clauses are left out on both sides of the fraction, unless they are all that there is.
    weighed = [each for each in clauses if len(each) >= _SHORTEST_CLAUSE] or clauses
    share = sum(len(each) for each in weighed if each in known) / max(1, sum(map(len, weighed)))
    return start + end + round(share * len(mine))


def shared_in_runs(old: str, new: str) -> int:
    """Returns roughly how many characters the two share in long runs, in order: text that is worth moving."""
    shared = common_suffix_length(old, new)
    a, b = old[: len(old) - shared], new[: len(new) - shared]
    stride = max(_PROBE, len(a) // _MOST_PROBES)
    a_done = b_done = position = 0
    while position + _PROBE <= len(a):
        found = b.find(a[position : position + _PROBE], b_done)
        if found >= 0:
            ahead = common_prefix_length(a[position:], b[found:])
            behind = common_suffix_length(a[max(a_done, position - stride) : position], b[b_done:found][-stride:])
            if ahead + behind >= _SHORTEST_RUN:
                shared, a_done, b_done = shared + ahead + behind, position + ahead, found + ahead
        position = max(a_done, position + stride)
    return shared


def _clauses(text: str) -> list[str]:
    """Returns the clauses without their white space. Each step is one pass over the whole text, which is quick."""
    text = unicodedata.normalize("NFKC", text).replace(" ", "")
    for end in "\n,;。":
        text = text.replace(end, ".")
    clauses = "".join(text.split()).split(".")
    return [clause.strip("{}") for clause in clauses] if "{" in text or "}" in text else clauses
