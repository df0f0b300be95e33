"""Finds the stretches of one text that are worth a question, by its structure and its labels."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from workbench.core.layout import Rate
from workbench.core.patterns import compiled
from workbench.diagnose.volatile import VolatileKind, kind_of_value
from workbench.diagnose.volatile.search import SERIES
from workbench.diagnose.volatile.values import MOMENT, UUID, lowered
from workbench.layout.next_call.examples import is_in_example
from workbench.layout.passages import Passage, PassageKind, parse
from workbench.layout.questions.labels import is_only_shown, suspicion_of, user_named_at
from workbench.layout.questions.suspicion import Suspicion

_READ = 30_000
"""Only this many characters of a text are read, which keeps typing quick. What changes early costs the most."""
_MOST_PLACEHOLDERS = 20
_LONGEST_FACT = 4
"""A name, a plan or a place has at most this many words."""
_PLACEHOLDER = compiled(r"\{\{ ?([^\W\d][\w.]{0,60}) ?\}\}|(?<![\w\\/^{])\$?\{([^\W\d][\w.]{1,60})\}")
_FIELD = compiled(r"[-*•\s]*+([^\n:：]{1,40})[:：][*\s]*+(?=\S)")
_TIME_OR_UUID = compiled(r":\d\d:\d\d|-[0-9a-f]{12}")
_WITH_LABEL = (PassageKind.SECTION, PassageKind.LABELLED, PassageKind.ELEMENT)
_ONE_LINE = (PassageKind.FIELD, PassageKind.ITEM)


class Suspect(NamedTuple):
    suspicion: Suspicion
    label: str
    """The question quotes this."""
    name: str
    spans: tuple[tuple[int, int], ...]

    @property
    def rate(self) -> Rate:
        return Rate.USER if self.suspicion is Suspicion.PER_USER else Rate.CALL


@lru_cache(maxsize=64)
def placeholders(text: str) -> tuple[Suspect, ...]:
    """Finds `{{name}}`, `{name}` and `${name}`, each name once with all its places."""
    places: dict[str, list[re.Match[str]]] = {}
    for match in _PLACEHOLDER.finditer(text, 0, _READ):
        places.setdefault(match[1] or match[2], []).append(match)
    return tuple(
        Suspect(Suspicion.PLACEHOLDER, found[0][0], name, tuple(each.span() for each in found))
        for name, found in list(places.items())[:_MOST_PLACEHOLDERS]
        if not is_in_example(text, found[0].start())
    )


@lru_cache(maxsize=64)
def suspects(text: str) -> tuple[Suspect, ...]:
    """Finds the passages that look retrieved or per-user, and any lone timestamp or UUID outside them."""
    head = text[:_READ]
    found = list(_among(head, parse(head)))
    stretches = [each.spans[0] for each in found]
    found += [each for each in _lone_values(head) if not any(a <= each.spans[0][0] < b for a, b in stretches)]
    # A placeholder has a question of its own, and the end of a passage that was cut short is unknown.
    whole = [each for each in found if head == text or each.spans[0][1] < len(head.rstrip())]
    return tuple(each for each in whole if not _PLACEHOLDER.search(text, *each.spans[0]))


def _among(text: str, passages: Sequence[Passage]) -> Iterator[Suspect]:
    """Neighbours of one sort, such as five `<document>` elements or the lines of a profile, are asked about once."""
    judged = [(each, _suspect(text, each)) for each in passages if not is_only_shown(each.title)]
    for sort, group in groupby(judged, lambda pair: pair[1] and (pair[1].suspicion, _sort(pair[0]))):
        run = list(group)
        found = [suspect for _, suspect in run if suspect]
        if not sort:
            yield from (inner for each, _ in run for inner in _among(text, each.children))
        elif found[1:]:
            label = ", ".join(dict.fromkeys(each.label for each in found[:3]))
            yield found[0]._replace(label=label, spans=(_trimmed(text, run[0][0].start, run[-1][0].end),))
        else:
            yield found[0]


def _sort(passage: Passage) -> str:
    return "line" if passage.kind in _ONE_LINE else passage.title


def _suspect(text: str, passage: Passage) -> Suspect | None:
    inner, title = passage.children, passage.title
    if passage.kind in _WITH_LABEL and inner:
        is_element = passage.kind is PassageKind.ELEMENT
        label = text[passage.start : inner[0].end]
        label = label.split()[0] if is_element else label
        start, end = inner[0].end, inner[-1].start if is_element else passage.end
    elif passage.kind in _ONE_LINE and (field := _FIELD.match(text, passage.start, passage.end)):
        label, title, start, end = field[1], field[1].strip("* "), field.end(), passage.end
        # A list of definitions and a sample dialogue have the same form, but their values are whole sentences.
        may_be_prose = passage.kind is PassageKind.ITEM or label.lower() in ("user", "customer")
        if may_be_prose and len(text[start:end].split()) > _LONGEST_FACT:
            return None
    elif not inner and (offset := user_named_at(text[passage.start : passage.end])):
        return Suspect(Suspicion.PER_USER, title, "user", (_trimmed(text, passage.start + offset, passage.end),))
    else:
        return None
    start, end = _trimmed(text, start, end)
    suspicion = suspicion_of(label, text[start:end]) if re.search(r"\w", text[start:end]) else None
    return suspicion and Suspect(suspicion, title, " ".join(re.findall(r"\w+", title)[:4]), ((start, end),))


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    stretch = text[start:end]
    return end - len(stretch.lstrip()), start + len(stretch.rstrip())


def _lone_values(text: str) -> Iterator[Suspect]:
    """Several timestamps or UUIDs in one text are a log or a list."""
    text_in_lower_case = lowered(text)
    hints = list(_TIME_OR_UUID.finditer(text_in_lower_case))
    for hint in hints if len(hints) < SERIES else ():
        around = compiled(f"{UUID}|{MOMENT}").finditer(text_in_lower_case, max(0, hint.start() - 60), hint.end() + 40)
        for start, end in [each.span() for each in around if each.start() < hint.start() < each.end()]:
            if not is_in_example(text, start):
                kind = kind_of_value(text[start:end]) or VolatileKind.CLOCK
                yield Suspect(Suspicion.VALUE, text[start:end], kind, ((start, end),))
