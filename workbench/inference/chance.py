"""Tells a template's own words from words that its values have in common by chance."""

import re
from collections.abc import Sequence
from itertools import pairwise

from workbench.inference.gaps import BLOCK_END, Gap, by_lines, by_words

MANY_VALUES = 6
"""Words that this many different values all have in the same place are seldom chance."""
# Lines are a template with blanks in it if this share of them is fixed. Otherwise they are free text.
_MOSTLY_FIXED = 0.4
# In characters: a value that is a name or a number, a phrase in a template, and one that free texts seldom share.
_SHORT_VALUE, _PHRASE, _LONG_PHRASE = 60, 8, 40
# Two neighbours change at different rates if one has at most this share of the other's number of values.
_FEWER = 0.75
# A template seldom has more values than this on lines that follow each other.
_MOST_BLANKS = 8
_LABEL = re.compile(r"(?:[^\n:：.]{0,40}[^\W\d][\"'*\])]*[:：=]|[ \t]*(?:<[^\W\d][^<>\n]*>|#+ \w+))[ \t\"'`*]*")
_TAG = re.compile(r"</?[^\W\d][\w-]*>")
_WORDS = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d]+")


def changing_parts(texts: Sequence[str]) -> list[Gap]:
    """Returns the gaps between the lines and words that the texts share for a reason."""
    gaps = [gap for lines in by_lines(texts) for gap in _within_lines(texts, lines)]
    parted = [_are_parted(texts, left, right) for left, right in pairwise(gaps)]
    return _joined(gaps, parted)


def _within_lines(texts: Sequence[str], lines: Gap) -> list[Gap]:
    text, gaps = texts[0], by_words(texts, lines)
    # Once chance words are left out, the values are seen to be longer, and more of what they share is chance.
    for _ in range(2):
        templated = _is_mostly_fixed(texts, lines, gaps)
        gaps = _joined(gaps, [_is_meant(texts, left, right, templated) for left, right in pairwise(gaps)])
    if _are_records(texts, gaps):
        gaps, templated = [gaps[0].through(gaps[-1])], False
    if templated:
        return gaps
    # Free texts often open with the same word and close with the same mark. A label or a tag is no such chance.
    opening, closing = text[lines.start : gaps[0].start], text[gaps[-1].end : lines.end].rstrip()
    label = _LABEL.match(opening)
    opening = opening[label.end() :] if label else opening
    if _is_stock_phrase(opening) and not _has_many_values(texts, gaps[0]):
        gaps[0] = gaps[0].widened(len(opening), 0)
    if _is_stock_phrase(closing) and not _TAG.search(closing) and not _has_many_values(texts, gaps[-1]):
        gaps[-1] = gaps[-1].widened(0, len(closing))
    return gaps


def _are_records(texts: Sequence[str], gaps: Sequence[Gap]) -> bool:
    """Many different values with the same few things between them are the rows of a table or a list of records."""
    between = {texts[0][left.end : right.start] for left, right in pairwise(gaps)}
    values = {tuple(gap.values(texts)) for gap in gaps}
    return len(values) > max(_MOST_BLANKS, 2 * len(between)) and not any(BLOCK_END in each for each in between)


def _is_stock_phrase(text: str) -> bool:
    words = len(_WORDS.findall(text))
    return words == 1 or (words > 1 and len(text) < _PHRASE)


def _has_many_values(texts: Sequence[str], gap: Gap) -> bool:
    return len(set(gap.values(texts))) >= MANY_VALUES


def _is_mostly_fixed(texts: Sequence[str], lines: Gap, gaps: Sequence[Gap]) -> bool:
    values = set(lines.values(texts))
    size = sum(map(len, values)) / len(values)
    between = [right.start - left.end for left, right in pairwise(gaps)]
    edges = gaps[0].start - lines.start + lines.end - gaps[-1].end
    blanks = size - edges - sum(between)
    is_short = blanks <= (_SHORT_VALUE if len(values) >= MANY_VALUES else _SHORT_VALUE / 3) * min(2, len(gaps))
    return is_short or edges + sum(each for each in between if each >= _PHRASE) >= _MOSTLY_FIXED * size


def _is_meant(texts: Sequence[str], left: Gap, right: Gap, templated: bool) -> bool:
    """Says whether the text between two gaps is the template's."""
    shared = texts[0][left.end : right.start]
    words = len(_WORDS.findall(shared))
    labelled = any(map(_LABEL.match, shared.split("\n")[1:]))
    if labelled or len(shared) >= _LONG_PHRASE or BLOCK_END in shared or _TAG.search(shared):
        return True
    many = _has_many_values(texts, left.through(right))
    longest = max(map(len, (*left.values(texts), *right.values(texts))))
    is_tight = templated and (many or longest <= _SHORT_VALUE / 2)
    if not words:
        # Line ends are left to `_are_parted`.
        return "\n" in shared or (is_tight and bool(shared.strip()))
    if many:
        return templated or words > 1 or bool(re.search(r"\n\w|\w[:：]", shared))
    if is_tight:
        return words > 1 or len(shared) >= _PHRASE or "\n" in shared
    return words > 1 and len(shared) >= 2 * _PHRASE and (templated or (words > 2 and longest <= 3 * _SHORT_VALUE))


def _are_parted(texts: Sequence[str], left: Gap, right: Gap) -> bool:
    """Says whether two gaps are two values. With only line ends between them, they must change at different rates."""
    between = texts[0][left.end : right.start]
    if BLOCK_END in between or _WORDS.search(between) or ("\n" not in between and between.strip()):
        return True
    if re.search(r"```|\"\"\"|[]}]\s*[\[{]|^[:：]\r?\n", between):
        return True
    ours, theirs = set(left.values(texts)), set(right.values(texts))
    fewer, more = sorted((len(ours), len(theirs)))
    return "\n" in between and fewer <= _FEWER * more and not (ours & theirs) - {""}


def _joined(gaps: Sequence[Gap], parted: Sequence[bool]) -> list[Gap]:
    found = list(gaps[:1])
    for gap, apart in zip(gaps[1:], parted, strict=True):
        found.append(gap if apart else found.pop().through(gap))
    return found
