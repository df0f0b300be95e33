"""Widens the places where texts differ to the values that a program put there: a whole date, a whole list."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from workbench.core.patterns import compiled
from workbench.diagnose.volatile.values import MOMENT, lowered
from workbench.inference.chance import MANY_VALUES
from workbench.inference.gaps import BLOCK_END, Gap

_Stretch = tuple[int, int]

# No clock is longer than this many characters, and no value after a label that is taken whole.
_LONGEST_VALUE = 48
# An item of a list has at most this many values, such as an id, a title and a text, and this much fixed text.
_FIELDS, _ITEM_FRAME = 6, 120
# A list is one value if this share of it changes. Rules are often bullets, so those need more.
_SOME_ELEMENTS, _MOST_BULLETS = 0.2, 0.45
_LABELLED = re.compile(
    rf"[^\n:：.]{{1,40}}[:：] ?([^\n\r:：,.;{BLOCK_END}]{{0,{_LONGEST_VALUE}}})(?=[\n\r{BLOCK_END}])"
)
_LONGEST_ARTICLE = 5
_SENTENCE_START = re.compile(rf"(?<![^\n>{BLOCK_END}])(?:(?:The|An?|I|My|This) )?\Z")
_SENTENCE_END = re.compile(rf"[.?!。]?(?=[\r\n{BLOCK_END}]|</)")
_OPENING_TAG = re.compile(r"^[ \t]*<([^\W\d][\w-]*)[ >]", re.MULTILINE)
_BULLET = r"[ \t]*(?:[-*•]|\[\d*[ x]?\]|\d+[.)]) "
_MARKER = re.compile(rf"^(?:{_BULLET}|#+ |[^\W\d]+(?: 0)?:)", re.MULTILINE)
_HEADING = re.compile(r"\n(#+ [^\n\0]+|[^\n\0]+[:：]|<[^\W\d][\w -]*>)(?=\r?\n)")
_ARRAY = re.compile(r"""\[\s*(?:[\[{("']|\w+\(|-?[\d.]+,|\])""")
_STRING_OR_MARK = re.compile(rf""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\[\]{{}}(),{BLOCK_END}]""")
_BULLETS = re.compile(rf"(?:^{_BULLET}[^\n{BLOCK_END}]*\n?){{2,}}", re.MULTILINE)


def whole_values(texts: Sequence[str], gaps: list[Gap]) -> list[Gap]:
    """Each rule names stretches of the first text that are one value, which then take in the gaps that they touch."""
    gaps = _as_whole_lines(texts, gaps)
    rules = (_moments, _labelled_values, _sentences, _values_seen_whole)
    for rule in (*rules, _arrays, _elements, _bullets, _shifted_items, _repeated_items, _item_frames):
        for start, end in list(rule(texts, gaps)):
            gaps = _covered(gaps, start, end)
    while stretch := next(_across_blocks(texts, gaps), None):
        gaps = _covered(gaps, *stretch)
    return gaps


def _covered(gaps: list[Gap], start: int, end: int) -> list[Gap]:
    touched = [at for at, gap in enumerate(gaps) if gap.start <= end and start <= gap.end]
    if not touched:
        return gaps
    gap = gaps[touched[0]].through(gaps[touched[-1]])
    wider = gap.widened(max(0, gap.start - start), max(0, end - gap.end))
    return [*gaps[: touched[0]], wider, *gaps[touched[-1] + 1 :]]


def _line_start(text: str, position: int) -> int:
    start = text.rfind("\n", 0, position) + 1
    return max(start, text.rfind(BLOCK_END, start, position) + 1)


def _as_whole_lines(texts: Sequence[str], gaps: list[Gap]) -> list[Gap]:
    """A line that comes and goes may begin as the next line does. Its gap is slid back to the start of the line."""
    found: list[Gap] = []
    for gap in gaps:
        start = _line_start(texts[0], gap.start)
        opening, values = texts[0][start : gap.start], gap.values(texts)
        slides = all(not value or value.endswith((f"\n{opening}", BLOCK_END + opening)) for value in values)
        has_room = not found or found[-1].end < start
        found.append(gap.widened(len(opening), -len(opening)) if slides and has_room else gap)
    return found


def _moments(texts: Sequence[str], gaps: list[Gap]) -> Iterator[_Stretch]:
    for gap in gaps:
        if 0 < gap.end - gap.start <= _LONGEST_VALUE:
            start = max(0, gap.start - _LONGEST_VALUE)
            for found in compiled(MOMENT).finditer(lowered(texts[0][start : gap.end + _LONGEST_VALUE])):
                if start + found.start() < gap.end and gap.start < start + found.end():
                    yield start + found.start(), start + found.end()


def _labelled_values(texts: Sequence[str], gaps: list[Gap]) -> Iterator[_Stretch]:
    """A few values can share a word, such as a surname, so the short rest of a labelled line is taken whole."""
    for gap in gaps:
        found = _LABELLED.match(texts[0], _line_start(texts[0], gap.start))
        if found and found.start(1) <= gap.start and gap.end <= found.end(1):
            shared = len(found[1]) - (gap.end - gap.start)
            if shared <= _LONGEST_VALUE / 3 and len(set(gap.values(texts))) < MANY_VALUES and found[1][:1].isalnum():
                yield found.span(1)


def _sentences(texts: Sequence[str], gaps: list[Gap]) -> Iterator[_Stretch]:
    """A value that fills its line or its element takes in its article and its full stop."""
    text = texts[0]
    for gap in gaps:
        opening = _SENTENCE_START.search(text, max(0, gap.start - _LONGEST_ARTICLE), gap.start)
        closing = _SENTENCE_END.match(text, gap.end)
        if closing and text.endswith(": ", 0, gap.start) and all(each.count(" ") > 3 for each in gap.values(texts)):
            yield gap.start, closing.end()
        elif opening and closing and all(gap.values(texts)):
            is_chance = len(set(gap.values(texts))) < MANY_VALUES
            yield opening.start() if is_chance else gap.start, closing.end() if is_chance or not opening[0] else gap.end


def _values_seen_whole(texts: Sequence[str], gaps: list[Gap]) -> Iterator[_Stretch]:
    """A value that was taken whole in one place is as wide in every other."""
    columns = [tuple(gap.values(texts)) for gap in gaps]
    for whole in dict.fromkeys(column for column in columns if len(column[0]) <= _LONGEST_VALUE):
        for gap, column in zip(gaps, columns, strict=True):
            if column != whole and (left := whole[0].find(column[0])) >= 0 and left <= gap.start:
                wider = gap.widened(left, len(whole[0]) - len(column[0]) - left)
                if tuple(wider.values(texts)) == whole:
                    yield wider.start, wider.end


def _across_blocks(texts: Sequence[str], gaps: list[Gap]) -> Iterator[_Stretch]:
    """A value that may run on into another block must start or end with its block, or no layout could hold it."""
    text = texts[0]
    for gap in gaps:
        start, end = text.rfind(BLOCK_END, 0, gap.start) + 1, text.find(BLOCK_END, gap.end)
        if start < gap.start and gap.end < end and any(BLOCK_END in value for value in gap.values(texts)):
            yield (start, gap.end) if gap.start - start <= end - gap.end else (gap.start, end)


def _changing_share(gaps: Sequence[Gap], start: int, end: int) -> float:
    return sum(max(0, min(end, gap.end) - max(start, gap.start)) for gap in gaps) / (end - start)


def _arrays(texts: Sequence[str], gaps: list[Gap]) -> Iterator[_Stretch]:
    """Finds lists in brackets, as JSON or Python writes them, in which much of the text or most of the items change."""
    text, position = texts[0], 0
    uses = Counter(tuple(gap.values(texts)) for gap in gaps)
    while gaps and (opening := _ARRAY.search(text, position, gaps[-1].end + 1)):
        edges, position = _item_edges(text, opening.start())
        if not edges:
            continue
        inside = [gap for gap in gaps if gap.start < edges[-1] and edges[0] < gap.end]
        changed = {bisect_right(edges, gap.start) for gap in inside}
        is_uneven = any(re.search(r"[]})],", value) for gap in inside for value in gap.values(texts))
        differ = len({tuple(gap.values(texts)) for gap in inside}) > 1
        is_list = (is_uneven or (differ and len(changed) > 1)) and 2 * len(changed) >= len(edges) - 1
        # A fixed example may show a value that the prompt also has elsewhere, such as the user's city.
        is_own = any(uses[tuple(gap.values(texts))] == 1 for gap in inside)
        if is_own and (is_list or _changing_share(inside, edges[0], edges[-1]) >= _SOME_ELEMENTS):
            yield edges[0], edges[-1]
        elif inside:
            position = opening.start() + 1


def _item_edges(text: str, start: int) -> tuple[list[int], int]:
    """Returns where a list's items start and where it ends, if it is closed, and then how far the text was read."""
    edges, depth = [start], 0
    for mark in _STRING_OR_MARK.finditer(text, start):
        depth += (mark[0] in "[{(") - (mark[0] in "]})")
        if mark[0] == BLOCK_END:
            return [], mark.end()
        if not depth:
            return [*edges, mark.end()], mark.end()
        if depth == 1 and mark[0] == ",":
            edges.append(mark.end())
    return [], len(text)


def _elements(texts: Sequence[str], gaps: list[Gap]) -> Iterator[_Stretch]:
    """Finds runs of elements with one tag. Two calls can retrieve the same document, which is not fixed for that."""
    text = texts[0]
    for tag in dict.fromkeys(_OPENING_TAG.findall(text)):
        after = 0
        for last in re.finditer(rf"</{tag}>(?![ \t\r\n]*<{tag}[ >])", text):
            first = re.compile(rf"<{tag}[ >]").search(text, after, last.start())
            after = last.end()
            is_run = first and text.count(f"</{tag}>", first.start(), after) > 1
            if first and is_run and _changing_share(gaps, first.start(), after) >= _SOME_ELEMENTS:
                yield first.start(), after


def _bullets(texts: Sequence[str], gaps: list[Gap]) -> Iterator[_Stretch]:
    """Finds lists in which many items change whole. A list of labelled values is not one of them."""
    text = texts[0]
    whole = [gap for gap in gaps if re.fullmatch(f"(?:{_BULLET})?", text[_line_start(text, gap.start) : gap.start])]
    for run in _BULLETS.finditer(text) if whole else ():
        if _changing_share(whole, *run.span()) >= _MOST_BULLETS:
            yield run.start(), run.start() + len(run[0].rstrip())


def _lead_in(text: str, gaps: Sequence[Gap], at: int) -> str:
    """Returns the fixed text that introduces a gap: the start of its line, or else the line above."""
    fixed = text[gaps[at - 1].end if at else 0 : gaps[at].start]
    return fixed[_line_start(fixed, len(fixed.rstrip())) :]


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def _shifted_items(texts: Sequence[str], gaps: list[Gap]) -> Iterator[_Stretch]:
    """Finds items that a few lists share at different places: one list has more items ahead, the other behind."""
    if len(texts) >= MANY_VALUES:
        return
    text = texts[0]
    lines = [[value.count("\n") for value in gap.values(texts)] for gap in gaps]
    uneven = [
        (gap, [each - counts[0] for each in counts])
        for gap, counts in zip(gaps, lines, strict=True)
        if len(set(counts)) > 1
    ]
    for (left, ahead), (right, behind) in pairwise(uneven):
        between = text[left.end : right.start]
        longest = max(left.widened(left.start - _line_start(text, left.start), 0).values(texts), key=len)
        is_shifted = any(one * other < 0 for one, other in zip(ahead, behind, strict=True))
        markers = [set(_MARKER.findall(_shape(each))) for each in (between, longest)]
        if is_shifted and markers[0] and markers[0] <= markers[1] and len(between) <= _FIELDS * len(longest):
            yield left.start, right.end


def _repeated_items(texts: Sequence[str], gaps: list[Gap]) -> Iterator[_Stretch]:
    """Finds different values that are introduced alike, as by `Document 1:` and `Document 2:`."""
    text = texts[0]
    leads = [_shape(_lead_in(text, gaps, at)) for at in range(len(gaps))]
    inside = [_shape(BLOCK_END.join(set(gap.values(texts)))) for gap in gaps]
    for first, lead in enumerate(leads):
        following = range(first + 1, min(len(gaps), first + 1 + _FIELDS))
        last = next((at for at in following if leads[at] == lead or f"\n{lead}" in inside[at]), None)
        if last is None or not re.search(r"\w", lead):
            continue
        start, end = gaps[first].start, gaps[last].end
        frame = (end - start) - sum(gap.end - gap.start for gap in gaps[first : last + 1])
        between = text[gaps[first].end : gaps[last].start]
        is_list = "\n" in between and BLOCK_END not in between and frame <= _ITEM_FRAME
        # Two transcripts open alike too, but a heading that no item has makes them two values.
        fixed = "\0".join(text[left.end : right.start] for left, right in pairwise(gaps[first : last + 1]))
        own = _shape(text[max(0, start - _ITEM_FRAME) : start]) + inside[first] + inside[last]
        is_parted = any(_shape(heading) not in own for heading in _HEADING.findall(fixed))
        if is_list and not is_parted and gaps[first].values(texts) != gaps[last].values(texts):
            yield start, end


def _item_frames(texts: Sequence[str], gaps: list[Gap]) -> Iterator[_Stretch]:
    """Every list opens and closes as its items do. That text belongs to the list, since it recurs inside it."""
    text = texts[0]
    for at, gap in enumerate(gaps):
        inside = BLOCK_END.join(value for value in dict.fromkeys(gap.values(texts)) if "\n" in value)
        lead = _lead_in(text, gaps, at)
        if not lead.strip() or _shape(f"\n{lead}") not in _shape(inside):
            continue
        before = text[gaps[at - 1].end if at else 0 : gap.start]
        while (
            len(lead) < len(before)
            and (line := before[_line_start(before, len(before) - len(lead) - 1) : -len(lead)]).strip()
        ):
            if _shape(f"\n{line}{lead}") not in _shape(inside):
                break
            lead = line + lead
        end = gap.end
        rest = text[gap.end : gaps[at + 1].start if at + 1 < len(gaps) else None].partition(BLOCK_END)[0]
        for closing in re.finditer(r"[^\r\n]+", rest):
            if not any(rest[: closing.end()] + ending in inside for ending in ("\n", "\r", ",")):
                break
            end = gap.end + closing.end()
        yield gap.start - len(lead), end
